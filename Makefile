# Every target sets up what it needs in .venv. Only Python 3.11+ and make are assumed.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install -qq --disable-pip-version-check --constraint constraints.txt
# The tests start hundreds of processes, which must not each compile the source again.
COMPILE := $(BIN)/python -m compileall -q labelscore schemas tasks worker
LIBRARY_TESTS := tests/library tests/schemas
LOWEST := .venv/lowest
SCHEMAS := project document predictions event announcement result

.PHONY: demo test quick lint chaos bench test-lowest test-label-studio schemas reference

# The sample projects through a real queue and worker. Flags: make demo ARGS=--serve
demo: .venv/product
	$(BIN)/labelscore demo $(ARGS)

# All the tests, on all cores. It ends by naming what it skipped for want of a server or browser.
test: .venv/tools
	@$(COMPILE)
	$(BIN)/pytest --numprocesses auto --dist loadfile $(ARGS)

# The library's tests and the contracts', which start no server: about a minute.
quick: .venv/tools
	@$(COMPILE)
	$(BIN)/pytest --numprocesses auto $(LIBRARY_TESTS) $(ARGS)

# The library's tests with each direct dependency at the lowest version that pyproject.toml allows.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest --numprocesses auto $(LIBRARY_TESTS) $(ARGS)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The long run of the fault suite.
chaos: .venv/tools
	@$(COMPILE)
	$(BIN)/pytest -m on_demand tests/faults $(ARGS)

bench: .venv/tools
	$(BIN)/python -m tests.benchmarks $(ARGS)

# Against a real Label Studio, which it installs in an environment of its own.
test-label-studio: .venv/tools
	LABEL_STUDIO_ENV=.venv/label-studio $(BIN)/pytest -m on_demand \
	  tests/worker/web/webhooks/test_real_label_studio.py $(ARGS)

# After a change to a contract.
schemas: .venv/product
	for name in $(SCHEMAS); do $(BIN)/labelscore schema $$name > docs/schemas/$$name.json || exit; done

# After a change to an option, or to a public docstring.
reference: .venv/product
	$(BIN)/python -m tests.support.reference

.venv/ready:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
	  echo "labelscore needs Python 3.11 or newer, and $(PYTHON) is: $$($(PYTHON) --version 2>&1)"; \
	  echo "Name another, as in: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; } >&2
	$(PYTHON) -m venv .venv
	@touch $@

.venv/product: pyproject.toml constraints.txt | .venv/ready
	@echo "Installing labelscore into .venv"
	@$(INSTALL) --editable .
	@touch $@

.venv/tools: pyproject.toml constraints.txt | .venv/ready
	@echo "Installing labelscore and its test tools into .venv"
	@$(INSTALL) --editable '.[test,lint]'
	@touch $@ .venv/product

# Only uv can find the lowest versions. The test tools declare none, and get the newest that fit.
$(LOWEST)/installed: pyproject.toml constraints.txt | .venv/ready
	@echo "Installing labelscore with its lowest dependencies into $(LOWEST)"
	@rm -rf $(LOWEST)
	@$(PYTHON) -m venv $(LOWEST)
	@$(LOWEST)/bin/python -m pip install -qq --disable-pip-version-check --constraint constraints.txt uv
	@$(LOWEST)/bin/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --no-deps \
	  pyproject.toml --output-file $(LOWEST)/lowest.txt
	@$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) \
	  --constraint $(LOWEST)/lowest.txt --editable '.[test]'
	@touch $@
