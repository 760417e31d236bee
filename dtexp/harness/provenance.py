"""What made a run: its code, its libraries and its machine."""

import ast
import hashlib
import os
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

DIGEST_LENGTH = 16

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("dtexp-solver", "numpy", "numba", "scikit-learn", "pyagrum", "pystreed")
# These cannot change what a solver makes of a given problem, unless they hold the solver itself.
_NOT_SOLVER_CODE = {"analysis", "cli", "conf", "experiments", "harness", "io"}


def code_digest(target: str) -> str:
    """Return a digest of dtexp's solver code, the target's module, and the modules beside it that it imports."""
    library = {file for file in _PACKAGE.rglob("*.py") if file.relative_to(_PACKAGE).parts[0] not in _NOT_SOLVER_CODE}
    module = sys.modules[target.rpartition(".")[0]]
    source = Path(module.__file__ or "")
    own = set() if source in library else _with_imports(source, module.__package__ or "")
    digest = hashlib.sha256()
    for file in (*sorted(library), *sorted(own)):
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:DIGEST_LENGTH]


@cache
def origin() -> dict[str, str]:
    """Return the library versions and the kind of machine, without naming the host."""
    versions = [f"python {platform.python_version()}"]
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{library} {metadata.version(library)}")
    machine = f"{_processor()}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    return {"versions": ", ".join(versions), "machine": machine}


def _processor() -> str:
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return model[1]
    return platform.processor() or "unknown processor"


def _with_imports(source: Path, package: str) -> set[Path]:
    found, pending = set(), [source]
    while pending:
        file = pending.pop()
        if file.suffix != ".py" or file in found or not file.is_file():
            continue
        found.add(file)
        for name in _imported_names(file):
            parts = name.removeprefix(f"{package}.").split(".")
            for path in {source.parent.joinpath(*parts), file.parent.joinpath(*parts)}:
                pending += [path.with_suffix(".py"), path / "__init__.py"]
    return found


def _imported_names(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None)
            yield from (f"{module}.{alias.name}" if module else alias.name for alias in node.names)
            if module:
                yield module
