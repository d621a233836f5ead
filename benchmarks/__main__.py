"""`python -m benchmarks [GROUP ...]` prints a Markdown table for each group."""

import argparse
import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name

from benchmarks import settings

# By name, since the libraries must not be loaded before the options have set their variables.
GROUPS = {
    "tables": "neighbors:real_tables",
    "metrics": "neighbors:other_metrics",
    "identical": "neighbors:identical_rows",
    "fit": "neighbors:fit",
    "predict": "neighbors:predict",
    "scale": "neighbors:scale",
    "approximate": "neighbors:approximate",
    "tuning": "grids:tuning",
    "sizes": "grids:sizes",
    "halving": "grids:halving",
    "short_cuts": "grids:short_cuts",
    "densities": "densities:prediction",
    "plugin": "densities:plug_in",
    "others": "densities:others",
    "ep": "gaussian_process:optimised",
    "adaptive": "adaptive:fit",
    "study": "paper_study:paper",
    "default": "default_command:against_a_script",
    "large": "default_command:large",
    "search": "default_command:search",
    "reproduce": "harness:reproduction",
    "runner": "harness:runner",
    "reader": "harness:reader",
    "coverage": "coverage:coverage",
}


def main() -> None:
    options = _options()
    settings.tables = options.tables
    settings.one_thread = options.one_thread
    if options.one_thread:
        os.environ.update(settings.ONE_THREAD)
    if options.avx2:
        os.environ.update(settings.AVX2_ONLY)
    from plc._core.threads import thread_count

    warnings.simplefilter("ignore")  # the peers'
    if options.one_thread:
        print("CPU time, with one thread on both sides.")
    else:
        print(f"Wall time, with {thread_count(None)} threads on both sides unless a row says so.")
    if options.avx2:
        print("No vectors wider than AVX2's.")
    for name in options.groups or GROUPS:
        print(f"\n### {name}\n")
        _print_table(resolve_name(f"benchmarks.{GROUPS[name]}")())


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--tables", type=Path, metavar="FOLDER", help="a folder of real tables")
    parser.add_argument("--avx2", action="store_true", help="keep both sides from using AVX-512")
    parser.add_argument(
        "--one-thread", action="store_true", help="one thread and CPU time, for a shared machine"
    )
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no group {unknown.pop()!r}; choose from {', '.join(GROUPS)}")
    if options.tables and not options.tables.is_dir():
        parser.error(f"{options.tables} is not a folder")
    return options


def _print_table(rows: Iterable[dict[str, str]]) -> None:
    for i, row in enumerate(rows):
        if i == 0:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(row.values()) + " |", flush=True)


if __name__ == "__main__":
    main()
