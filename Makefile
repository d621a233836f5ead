# Every target sets up .venv first. Pass settings as in: make reproduce ARGS="protocol.repeats=5"

BIN := .venv/bin
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))
PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c '$(SUPPORTED)' 2>/dev/null && echo $$python && break; done)
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e

.PHONY: reproduce ablation docs site benchmark test lint

reproduce: .venv/.plain
	$(BIN)/plc-bench -m study=plc_paper,kernel_paper,combined $(ARGS)

ablation: .venv/.plain
	$(BIN)/plc-bench study=plc_ablation $(ARGS)

docs: .venv/.plain
	$(BIN)/plc-bench study=plc_paper report.markdown=docs/reproduction.md $(ARGS)
	$(BIN)/plc-bench study=kernel_paper report.markdown=docs/reproduction-kernel.md $(ARGS)
	$(BIN)/plc-bench study=plc_ablation report.markdown=docs/ablation.md $(ARGS)
	cd results && ../$(BIN)/python ../docs/examples/clinic.py
	$(BIN)/plc-bench data=results/clinic.csv report.metric=auc report.markdown=results/example.md
	cp results/example/roc.png results/example/calibration.png docs/one-table/

site: .venv/.site
	$(BIN)/zensical build --clean --strict $(ARGS)

benchmark: .venv/.peers
	$(BIN)/python -m benchmarks $(ARGS)

test: .venv/.test
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Python 3.11 to 3.14 is needed: set PYTHON=" >&2; exit 1; }
	$(PYTHON) -m venv .venv

# A stamp for the package alone, and one for each extra of pyproject.toml.
.venv/.plain: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.test .venv/.peers .venv/.site: .venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[$*]'
	touch $@
