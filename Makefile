PYTHON ?= python3
BIN := .venv/bin
PROTOS := $(wildcard protos/thera/v1/*.proto)

.PHONY: run test test-slow lint protos stubs soak bench clean compiled

run: .venv/.run ## Start a server with house bots and hand-ins. Pass flags as ARGS="...".
	$(BIN)/thera serve --house-bots --runners auto $(ARGS)

# Tests spend much of their time waiting for other processes, so even two cores suit four at once.
test: .venv/.dev compiled ## Run the quick tests, which need no outside tools.
	$(BIN)/pytest -n 4 --dist worksteal -m "not slow" $(TESTS)

test-slow: .venv/.dev compiled ## Run the other tests.
	$(BIN)/pytest -n 4 --dist worksteal -m slow $(TESTS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy bench hatch_build.py
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	$(BIN)/buf breaking --against protos/released.binpb

protos: ## Regenerate the package thera.v1.
	$(BIN)/python hatch_build.py

stubs: .venv/.run ## Write client stubs for every language into stubs/.
	@failed=0; for language in proto python typescript go cpp java csharp ruby; do \
	  $(BIN)/thera stubs $$language --out stubs/$$language || failed=1; \
	done; exit $$failed

soak: .venv/.dev ## The long fault test.
	$(BIN)/python -m tests.faults.soak $(ARGS)

bench: .venv/.dev ## Measure Thera beside its peers.
	$(BIN)/python -m bench $(ARGS)

clean:
	rm -rf .venv generated dist stubs

# Once here, so that the many processes of the tests do not each compile the same code.
compiled: | .venv/.run
	@echo "Compiling the search bots, which takes up to a minute the first time."
	@$(BIN)/python -m compileall -q generated system games contests server clients/thera_*
	@$(BIN)/python -c "from thera_bots.search import compile_engines; compile_engines()"

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	  { echo "Thera needs Python 3.11 or later: try make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.run: pyproject.toml hatch_build.py $(PROTOS) | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[search]"
	@touch $@

.venv/.dev: pyproject.toml hatch_build.py $(PROTOS) | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	@touch $@ .venv/.run
