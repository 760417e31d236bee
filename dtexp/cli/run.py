"""The `dtexp-run` command: studies, sweeps, and plots of their runs."""

import argparse
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from dtexp.cli.main import FAILED, exit_status
from dtexp.io.files import replacing

_CONF = Path(__file__).parents[1] / "conf"
_EXAMPLES = """\
examples:
  dtexp-run experiment=paper
  dtexp-run -m problem.rho=4,8,16 problem.n_states=4,8 'problem.seed=range(10)' output_dir=outputs/rho
  dtexp-run -m problem=table problem.path=pump.csv solver=greedy,branch_and_bound
  dtexp-run plot outputs/rho -x rho -y cost
"""


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    words = sys.argv[1:] if argv is None else list(argv)
    log = logging.getLogger("dtexp.harness")
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        return exit_status("dtexp-run", lambda: _run(words), "interrupted. Finished runs are stored.")
    finally:
        log.removeHandler(handler)


def _run(words: list[str]) -> int:
    if words[:1] == ["plot"]:
        return _plot(_plot_parser().parse_args(words[1:]))
    return _sweep(_sweep_parser().parse_intermixed_args(words))


def _sweep_parser() -> argparse.ArgumentParser:
    groups = [
        f"  {group.name}: {', '.join(sorted(file.stem for file in group.glob('[!_]*.yaml')))}\n"
        for group in sorted(_CONF.glob("*/"))
    ]
    parser = argparse.ArgumentParser(
        prog="dtexp-run",
        description="Run a study or a sweep, and write runs.csv, report.md and figures.\n"
        "The same command again runs only what is missing. See also: dtexp-run plot --help",
        epilog=f"config groups:\n{''.join(groups)}\n{_EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE", help="Hydra overrides; KEY=A,B sweeps")
    parser.add_argument("-m", "--multirun", action="store_true", help="as in Hydra; commas sweep without it too")
    parser.add_argument("--config-dir", metavar="DIR", help="a folder of your own configs, laid out like conf/")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("-c", "--cfg", nargs="?", const="job", choices=["job"], help="show the settings, and run nothing")
    mode.add_argument("--redraw", action="store_true", help="write the report again from stored rows")
    mode.add_argument("--reference", action="store_true", help="recompute a study's protected reference results")
    return parser


def _plot_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dtexp-run plot", description="Plot a measure against a setting.")
    parser.add_argument("folder", help="a sweep's output_dir, or a runs.csv")
    parser.add_argument("-x", required=True, metavar="SETTING", help="as in problem.rho, or just rho")
    parser.add_argument("-y", default="cost", metavar="MEASURE", help="cost (the default), seconds, gap, ...")
    parser.add_argument("--by", nargs="*", metavar="SETTING", help="a line for each value; by default, all that vary")
    parser.add_argument("--log-x", action="store_true", help="a logarithmic horizontal axis")
    parser.add_argument("--log-y", action="store_true", help="a logarithmic vertical axis")
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="a .png, .pdf or .svg; by default MEASURE-by-SETTING.png"
    )
    return parser


def _sweep(args: argparse.Namespace) -> int:
    from omegaconf import OmegaConf

    from dtexp.harness.folders import REPORT
    from dtexp.harness.store import UNFINISHED
    from dtexp.harness.sweep import Sweep

    sweep = Sweep(*args.settings, config_dir=args.config_dir)
    if args.cfg:
        runs = sweep.grid.runs
        print(f"# The first of {len(runs)} runs, which go to {sweep.folder}")
        print(OmegaConf.to_yaml({"problem": runs[0].problem, "solver": runs[0].solver, **sweep.grid.options}), end="")
        return 0
    status = (sweep.redraw() if args.redraw else sweep.run(args.reference))["status"]
    print(f"{', '.join(f'{count} {name}' for name, count in status.value_counts().items())}: {sweep.folder / REPORT}")
    return FAILED if status.isin(UNFINISHED).any() else 0


def _plot(args: argparse.Namespace) -> int:
    import matplotlib as mpl

    from dtexp.harness.frames import load_runs
    from dtexp.harness.plots import STYLE, plot

    figure = plot(load_runs(args.folder), args.x, args.y, args.by, log_x=args.log_x, log_y=args.log_y)
    output = Path(args.output or f"{args.y}-by-{args.x}.png")
    with mpl.rc_context(STYLE), replacing(output) as scratch:
        figure.savefig(scratch, format=output.suffix[1:] or "png")
    print(output)
    return 0


if __name__ == "__main__":
    sys.exit(main())
