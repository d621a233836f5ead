"""The `plc-bench` command. It imports little until it has work to do."""

import argparse
import dataclasses
import io
import sys
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from plc.conf import GROUPS, options
from plc.experiments.startup import uncollected

_EXAMPLES = """\
examples:
  plc-bench -m study=plc_paper,kernel_paper,combined       reproduce both papers
  plc-bench study=plc_paper 'datasets=[pima,sonar]' 'methods=[plc,svm]' methods.plc.smoothing=0.5
  plc-bench study=compare data=my.csv target=label         baselines on a file or a folder
  plc-bench study=compare data=csvs/ +methods.mine._target_=my_module.MyClassifier
  plc-bench study=compare +datasets.credit.openml=31       a dataset from OpenML
  plc-bench data=my.csv predict=new.csv                    and the best one's predictions
  plc-bench data=csvs/ '+methods=[lightgbm_tuned,mlp_tuned]' tuning.trials=30
  plc-bench --rerun results/compare                        fit afresh, and check the results
  plc-bench scores=scores.csv                              a report on anyone's results
  plc-bench -m methods.plc.smoothing=0.5,1,2               a sweep: a folder each, and a summary
  plc-bench parallel=dask parallel.address=tcp://127.0.0.1:8786

common keys (--cfg lists them all):
  seed=0  n_jobs=-1  timeout=SECONDS  max_rows=N  output=FOLDER  data_dir=FOLDER
  protocol.repeats=20  protocol.groups=COLUMN  report.metric=auc  report.reference=METHOD
  positive=CLASS  test_data=FILE  'protocol.train_sizes=[0.1,0.3,1.0]'  encoding=cp1252

choices:
{choices}

Reports go to results/<study>/. Finished fits are kept in results/store.sqlite and never repeated.
Exit status: 0 done, 1 some cells failed or a rerun differs, 2 bad input, 130 interrupted."""


def main(argv: Sequence[str] | None = None) -> int:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it cannot encode an α
            stream.reconfigure(errors="backslashreplace")
    args = _parser().parse_intermixed_args(argv)
    try:
        with uncollected():
            import plc.experiments.config  # noqa: F401  (and with it all the libraries)
        return _run(args) if args.rerun is None else _rerun(args)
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
    add("--rerun", metavar="FOLDER", help="repeat that study, and say whether its results agree")
    add("--cfg", action="store_true", help="print the resolved settings and run nothing")
    add("--traceback", action="store_true", help="show where an error arose")
    add("--version", action="version", version=f"plc-bench {version('plc-bench')}")
    return parser


def _run(args: argparse.Namespace) -> int:
    import yaml

    from plc.experiments.config import build_jobs, compose
    from plc.experiments.pipeline import run_jobs
    from plc.experiments.progress import Display
    from plc.experiments.results.output import FORECAST
    from plc.experiments.results.points import SWEEP_FOLDER, write_sweep

    _find_users_modules()
    configs = compose(args.overrides, args.multirun, args.config_dir)
    if args.cfg:
        yaml.safe_dump_all(configs, sys.stdout, sort_keys=False, allow_unicode=True)
        return 0
    display = Display()
    n_failed = 0
    sweeps = defaultdict(list)
    for done, config in zip(run_jobs(build_jobs(configs, display), display), configs, strict=True):
        _announce(done.summary, Path(config["output"]))
        if done.forecaster is not None:
            print(f"Predictions of {done.forecaster}: {Path(config['output'], FORECAST)}")
        n_failed += done.n_failed
        if "sweep" in config:
            sweeps[config["sweep"]["folder"]].append((config["sweep"]["values"], done))
    for folder, points in sweeps.items():
        results = [(values, done.results) for values, done in points]
        report = write_sweep(results, points[0][1].settings, Path(folder))
        _announce(report.summary, Path(folder, SWEEP_FOLDER))
    if n_failed:
        cells = "1 cell" if n_failed == 1 else f"{n_failed:,} cells"
        display.complain(f"{cells} failed (see scores.csv); the next run tries again")
    return 1 if n_failed else 0


def _rerun(args: argparse.Namespace) -> int:
    from plc.experiments.config import build_jobs, restore
    from plc.experiments.pipeline import run_jobs
    from plc.experiments.progress import Display
    from plc.experiments.rerun import agreement, read_folder

    earlier = read_folder(Path(args.rerun))
    config = restore(earlier, args.overrides)
    _find_users_modules()
    display = Display()
    [job] = build_jobs([config], display)
    [done] = run_jobs([dataclasses.replace(job, output=None)], display)
    found = agreement(earlier, done.results, config["report"]["metric"])
    print(found)
    return 0 if found else 1


def _find_users_modules() -> None:
    """In the working folder, as `python -m` does."""
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))


def _announce(summary: str, folder: Path) -> None:
    text = textwrap.fill(summary, 100, break_on_hyphens=False)
    print(f"\n{text}\n\nReport: {folder / 'report.html'}")
