"""The `plc-bench` command. It imports little until it has work to do."""

import argparse
import sys
import textwrap
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from plc.conf import GROUPS, options

_EXAMPLES = """\
examples:
  plc-bench -m study=plc_paper,kernel_paper,combined       reproduce both papers
  plc-bench study=plc_paper 'datasets=[pima,sonar]' 'methods=[plc,svm]' methods.plc.smoothing=0.5
  plc-bench study=compare data=my.csv target=label         baselines on a file or a folder
  plc-bench study=compare data=csvs/ +methods.mine._target_=my_module.MyClassifier
  plc-bench study=compare +datasets.credit.openml=31       a dataset from OpenML
  plc-bench scores=scores.csv                              a report on anyone's results
  plc-bench -m methods.plc.smoothing=0.5,1,2               a sweep: one folder each
  plc-bench parallel=dask parallel.address=tcp://127.0.0.1:8786

common keys (--cfg lists them all):
  seed=0  n_jobs=-1  timeout=SECONDS  max_rows=N  output=FOLDER  data_dir=FOLDER
  protocol.repeats=20  protocol.groups=COLUMN  report.metric=auc  report.reference=METHOD

choices:
{choices}

Reports go to results/<study>/. Finished fits are kept in results/store.sqlite and never repeated.
Exit status: 0 done, 1 some cells failed, 2 bad input, 130 interrupted."""


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_intermixed_args(argv)
    if str(Path.cwd()) not in sys.path:  # as `python -m` does, for the user's modules
        sys.path.insert(0, str(Path.cwd()))
    try:
        return _run(args)
    except KeyboardInterrupt:
        print("\nplc-bench: interrupted; run it again to go on from here", file=sys.stderr)
        return 130
    except (ValueError, OSError) as error:
        if args.traceback:
            raise
        print("plc-bench:", *str(error).splitlines(), file=sys.stderr)
        return 2


def _parser() -> argparse.ArgumentParser:
    choices = [
        textwrap.fill(
            ", ".join(options(group)),
            width=98,
            initial_indent=f"  {group + '=':<11}",
            subsequent_indent=" " * 13,
        )
        for group in GROUPS
    ]
    parser = argparse.ArgumentParser(
        prog="plc-bench",
        description="Compare classifiers on shared splits; write the tables, tests and figures.",
        epilog=_EXAMPLES.format(choices="\n".join(choices)),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("overrides", nargs="*", metavar="key=value", help="a setting, in Hydra's syntax")
    add("-m", "--multirun", action="store_true", help="sweep over comma-separated values")
    add("-cd", "--config-dir", metavar="FOLDER", help="also look here for study/, methods/, ...")
    add("--cfg", action="store_true", help="print the resolved settings and run nothing")
    add("--traceback", action="store_true", help="show where an error arose")
    add("--version", action="version", version=f"plc-bench {version('plc-bench')}")
    return parser


def _run(args: argparse.Namespace) -> int:
    import yaml

    from plc.experiments.config import build_jobs, compose
    from plc.experiments.pipeline import run_jobs
    from plc.experiments.progress import Display

    configs = compose(args.overrides, args.multirun, args.config_dir)
    if args.cfg:
        yaml.safe_dump_all(configs, sys.stdout, sort_keys=False, allow_unicode=True)
        return 0
    display = Display()
    n_failed = 0
    for done, config in zip(run_jobs(build_jobs(configs, display), display), configs, strict=True):
        summary = textwrap.fill(done.summary, 100, break_on_hyphens=False)
        print(f"\n{summary}\n\nReport: {Path(config['output'], 'report.html')}")
        n_failed += done.n_failed
    if n_failed:
        display.complain(
            f"{n_failed:,} cells failed (see scores.csv); the next run tries them again"
        )
    return 1 if n_failed else 0
