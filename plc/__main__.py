"""`python -m plc` is the `plc-bench` command."""

import sys

from plc.experiments.cli import main

if __name__ == "__main__":
    sys.exit(main())
