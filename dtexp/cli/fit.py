"""`dtexp fit`: learn a tree from labelled rows, cross-validate its cost, and save it."""

import argparse
import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dtexp import checks
from dtexp.cli.arguments import add_file_arguments
from dtexp.io.files import check_target
from dtexp.io.wording import columns, count, figure, one_line, percent
from dtexp.problem import DEFAULT_RHO

if TYPE_CHECKING:
    import pandas as pd

LEARNERS = {
    "sequential": "SequentialTreeClassifier",
    "id3": "ID3Classifier",
    "c45": "C45Classifier",
    "ltree": "LTreeClassifier",
    "cart": "CARTClassifier",
}
_SETTINGS = ("model", "alpha", "max_bins", "time_limit", "max_depth", "pruning")  # left to the learner unless given
_MEASURES = ["cost", "test_cost", "loss", "accuracy"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rows", metavar="ROWS", help="CSV, TSV or xlsx: headings, then one past case a row")
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the column with the class")
    summary = "the price of a wrong class, in test costs (default: %(default)g)"
    parser.add_argument("--rho", type=float, default=DEFAULT_RHO, help=summary)
    parser.add_argument("--costs", metavar="FILE", help="a name and a cost for each column (default: 1 each)")
    parser.add_argument("--loss", metavar="FILE", help="the loss of each wrong class (default: 1 each)")
    parser.add_argument("--save", metavar="FILE", help="default: NAME.model.json in this folder, for rows in NAME.csv")
    parser.add_argument("--folds", type=int, default=5, help="of the cross-validation; 0 skips it (default: 5)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    for option, summary in (("--categorical", "columns of numbers that are codes"), ("--ignore", "columns not to use")):
        parser.add_argument(option, nargs="+", action="extend", default=[], metavar="COLUMN", help=summary)
    add_file_arguments(parser)

    learner = parser.add_argument_group("the learner")
    learner.add_argument("--learner", choices=LEARNERS, default="sequential", help="default: sequential, the solver")
    learner.add_argument("--max-depth", type=int, help="the most tests that any one case may need")
    learner.add_argument("--model", choices=("auto", "independent", "rows"), help="sequential: how tests relate")
    learner.add_argument("--alpha", type=float, help="sequential: smoothing, in rows")
    learner.add_argument("--max-bins", type=int, help="sequential: the most outcomes of a numeric column")
    learner.add_argument("--time-limit", type=float, metavar="SECONDS", help="sequential: search this long in each fit")
    learner.add_argument(
        "--pruning", choices=("none", "pessimistic", "reduced_error", "cross_validated"), help="id3, c45 and ltree"
    )


def run(args: argparse.Namespace) -> None:
    if find_spec("sklearn") is None:
        raise ValueError("dtexp fit needs scikit-learn: install dtexp's extra `learn`, or scikit-learn itself")
    from dtexp import learn

    checks.non_negative_number("--rho", args.rho)
    checks.whole_number("--folds", args.folds or 2, 2)
    save = args.save or f"{Path(args.rows).stem}.model.json"
    check_target(save, (".json",))
    X, y = learn.read_rows(
        args.rows,
        args.target,
        categorical=args.categorical,
        ignore=args.ignore,
        sheet=args.sheet,
        encoding=args.encoding,
    )
    X = _without_identifiers(X)
    _note_spellings([y, *(column for _, column in X.items())])
    prices = {
        "rho": args.rho,
        "test_costs": learn.read_costs(args.costs, X.columns, encoding=args.encoding) if args.costs else None,
        "loss": _read_loss(args.loss, y, args.encoding) if args.loss else None,
    }
    estimator = _estimator(args, prices).fit(X, y)
    learn.save_model(estimator, save)

    summary = {"rows": len(y), "rho": args.rho, "cost_without_tests": _cost_without_tests(y, args.rho, prices["loss"])}
    if args.folds and len(y) > 1:
        folds = learn.cross_validated_cost(estimator, X, y, min(args.folds, len(y)), **prices)
        summary["cross_validated"] = folds[_MEASURES].mean().to_dict()
        summary["cross_validated"] |= {"standard_error": folds["cost"].sem(), "folds": len(folds)}
    summary |= {"training_cost": learn.held_out_cost(estimator, X, y, **prices).cost, "saved": str(save)}
    print(_as_json(estimator, summary) if args.json else _as_text(estimator, summary))


def _estimator(args: argparse.Namespace, prices: dict[str, Any]) -> Any:
    from dtexp import learn

    estimator = getattr(learn, LEARNERS[args.learner])()
    settings = {name: getattr(args, name) for name in _SETTINGS if getattr(args, name) is not None}
    if strangers := [name for name in settings if name not in estimator.get_params()]:
        raise ValueError(f"--{strangers[0].replace('_', '-')} does not apply to --learner {args.learner}")
    if args.pruning == "none":
        settings["pruning"] = None
    return estimator.set_params(**settings, **(prices if args.learner == "sequential" else {}))


def _without_identifiers(X: "pd.DataFrame") -> "pd.DataFrame":
    from dtexp.learn.features import describe, is_identifier, quoted

    features = [describe(name, X[name]) for name in X]
    names = [feature.name for feature in features if is_identifier(feature, feature.encode(X[feature.name]))]
    if len(names) == len(features):
        raise ValueError(f"there is nothing to learn from: the values of {quoted(names)} only name the rows")
    if names:
        _note(f"leaving out {quoted(names)}, whose values only name the rows")
    return X.drop(columns=names)


def _note_spellings(table: list["pd.Series"]) -> None:
    """Letter case may carry meaning, as in the genotypes Aa and aa, so such values stay apart."""
    for column in table:
        seen: dict[str, str] = {}
        for text in column.unique() if column.dtype.kind != "f" else ():
            if (other := seen.setdefault(text.casefold(), text)) != text:
                _note(f"{column.name!r} has both {other!r} and {text!r}, which count as different values")
                break


def _note(message: str) -> None:
    print(f"dtexp: {message}", file=sys.stderr)


def _read_loss(path: str, y: "pd.Series", encoding: str) -> "pd.DataFrame":
    import pandas as pd

    from dtexp.io.loss_table import read_loss
    from dtexp.learn.features import quoted

    classes = sorted(set(y))
    matrix, actions = read_loss(path, classes, encoding)
    if actions != classes:
        raise ValueError(f"{path}: the actions must be the classes {quoted(classes)}, not {quoted(actions)}")
    return pd.DataFrame(matrix, classes, classes)


def _cost_without_tests(y: "pd.Series", rho: float, loss: Any) -> float:
    from dtexp.learn.costs import loss_matrix

    shares = y.value_counts(normalize=True)
    classes = shares.index.to_numpy()
    return rho * float((shares.to_numpy() @ loss_matrix(loss, classes, classes)).min())


def _as_json(estimator: Any, summary: dict[str, Any]) -> str:
    from dtexp.io.tree_json import tree_to_json

    return json.dumps(summary | {"tree": tree_to_json(estimator.tree_)}, ensure_ascii=False)


def _as_text(estimator: Any, summary: dict[str, Any]) -> str:
    from dtexp.io.text import tree_to_text
    from dtexp.learn.learned_tree import DEFAULT_RULE

    lines = []
    if held_out := summary.get("cross_validated"):
        parts = f"tests {figure(held_out['test_cost'])} + rho {summary['rho']:g} x loss {figure(held_out['loss'])}"
        spread = f"{held_out['folds']} folds, standard error {figure(held_out['standard_error'], 2)}"
        lines.append(["Cross-validated cost", f"{figure(held_out['cost'])} = {parts} ({spread})"])
        lines.append(["Cross-validated accuracy", percent(held_out["accuracy"])])
    lines.append([f"Cost on these {count(summary['rows'], 'row')}", figure(summary["training_cost"])])
    lines.append(["Cost with no tests", figure(summary["cost_without_tests"])])
    lines.append(["Saved to", one_line(summary["saved"])])
    if estimator.tree_.n_nodes > 1:
        remark = DEFAULT_RULE
    else:
        remark = (
            "No test clearly pays for itself on these rows."
            + " Raise --rho if a wrong class costs more." * hasattr(estimator, "rho")
        )
    return f"{tree_to_text(estimator.tree_)}\n{remark}\n\n{columns(lines, '<<')}"
