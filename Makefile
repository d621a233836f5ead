# Every target sets up .venv first. Pass settings as in: make reproduce ARGS="protocol.repeats=5"

BIN := .venv/bin
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11; do \
	$$python -c '$(SUPPORTED)' 2>/dev/null && echo $$python && break; done)

.PHONY: reproduce ablation docs benchmark test lint

reproduce: .venv/.test
	$(BIN)/plc-bench -m study=plc_paper,kernel_paper,combined $(ARGS)

ablation: .venv/.test
	$(BIN)/plc-bench study=plc_ablation $(ARGS)

docs: .venv/.test
	$(BIN)/plc-bench study=plc_paper report.markdown=docs/reproduction.md $(ARGS)
	$(BIN)/plc-bench study=kernel_paper report.markdown=docs/reproduction-kernel.md $(ARGS)
	$(BIN)/plc-bench study=plc_ablation report.markdown=docs/ablation.md $(ARGS)

benchmark: .venv/.peers
	$(BIN)/python -m benchmarks $(ARGS)

test: .venv/.test
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Python 3.11, 3.12 or 3.13 is needed: set PYTHON=" >&2; exit 1; }
	$(PYTHON) -m venv .venv

# A stamp for each extra of pyproject.toml.
.venv/.test .venv/.peers: .venv/.%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[$*]'
	touch $@
