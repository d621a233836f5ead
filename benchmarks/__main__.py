"""`python -m benchmarks [GROUP ...]` prints a Markdown table for each group."""

import argparse
import warnings

from benchmarks import adaptive, densities, gaussian_process, neighbors, study, tuning
from plc._core.threads import thread_count

GROUPS = {
    "fit": neighbors.fit,
    "predict": neighbors.predict,
    "scale": neighbors.scale,
    "approximate": neighbors.approximate,
    "tuning": tuning.tuning,
    "densities": densities.prediction,
    "plugin": densities.plug_in,
    "others": densities.others,
    "ep": gaussian_process.optimised,
    "adaptive": adaptive.fit,
    "study": study.paper,
    "harness": study.harness_rows,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    groups = parser.parse_args().groups or list(GROUPS)
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"no group {unknown.pop()!r}; choose from {', '.join(GROUPS)}")
    warnings.simplefilter("ignore")  # the peers'
    print(f"{thread_count(None)} threads on both sides, unless a row says otherwise.")
    for name in groups:
        print(f"\n### {name}\n")
        for i, row in enumerate(GROUPS[name]()):
            if i == 0:
                print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
            print("| " + " | ".join(row.values()) + " |", flush=True)


if __name__ == "__main__":
    main()
