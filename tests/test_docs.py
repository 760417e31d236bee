import re
from dataclasses import fields
from pathlib import Path

import pytest

import dtexp

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_library_page_runs_and_lists_every_option():
    page = (ROOT / "docs/library.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert [option.name for option in fields(dtexp.SolverOptions) if f"| `{option.name}` |" not in page] == []
