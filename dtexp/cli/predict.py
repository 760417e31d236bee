"""`dtexp predict`: add a learned tree's class to each of some new rows."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from dtexp.cli.arguments import add_file_arguments
from dtexp.io.files import check_target
from dtexp.io.rows import SUFFIXES, csv_text, write_rows
from dtexp.io.wording import count

if TYPE_CHECKING:
    from dtexp.learn.features import Feature


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file that dtexp fit saved")
    parser.add_argument("rows", metavar="ROWS", help="CSV, TSV or xlsx with the columns that the tree tests")
    parser.add_argument("--save", metavar="FILE", help="write .csv, .tsv or .xlsx instead of printing CSV")
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from dtexp.learn.features import as_text
    from dtexp.learn.reading import RowFile
    from dtexp.learn.storage import load_model

    if args.save:
        check_target(args.save, SUFFIXES)
        if Path(args.save).exists() and Path(args.save).samefile(args.rows):
            raise ValueError(f"--save would overwrite the rows in {args.rows}: choose another name")
    model = load_model(args.model)
    file = RowFile(args.rows, sheet=args.sheet, encoding=args.encoding)
    features = [model.features[f] for f in sorted(model.used_features)]
    table = file.like(features)
    for feature in features:
        _note_unseen(feature, table[feature.name].tolist())

    heading = "predicted"
    while heading in file.names:
        heading += "_again"
    cases = ([*row.cells, as_text(label)] for row, label in zip(file.rows, model.predict(table), strict=True))
    rows = [[*file.names, heading], *cases]
    if args.save:
        write_rows(args.save, rows)
    else:
        sys.stdout.write(csv_text(rows))


def _note_unseen(feature: "Feature", cells: list[str]) -> None:
    """A misspelt category gets a class like other/missing, so say that it was there."""
    from dtexp.learn.features import MISSING_TEXTS

    if feature.categories is not None:
        known = {*feature.categories, *MISSING_TEXTS}
        if unseen := [cell for cell in cells if cell not in known]:
            where = f"{feature.name!r} has {count(len(unseen), 'value')} unseen in training, such as {unseen[0]!r}"
            print(f'dtexp: {where}: following "other/missing"', file=sys.stderr)
