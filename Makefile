PYTHON ?= python3
BIN := .venv/bin

.PHONY: run install test lint docs test-install test-clients test-service conformance stress bench bench-peers

run: install  ## Start the daemon in the foreground
	$(BIN)/forestay serve

install: .venv/installed  ## Install Forestay into .venv

test: .venv/installed-dev  ## Run the tests
	$(BIN)/pytest -q -n auto -o faulthandler_timeout=300 -o faulthandler_exit_on_timeout=true

lint: .venv/installed-dev  ## Check style, types and the order of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: .venv/installed-dev  ## Rewrite the tool and command references
	$(BIN)/python -m tests.docs.reference

test-install: .venv/installed-dev  ## Serve from a built wheel and from a git URL
	$(BIN)/python -m tests.packaging.try_installs

test-clients: .venv/installed-dev  ## Run real coding agents against a scripted model
	sh tests/clients/run.sh

test-service: .venv/installed-dev  ## Run the unit under a real systemd --user
	sh tests/service/run.sh

conformance: .venv/installed-dev  ## Run the official MCP conformance suite
	$(BIN)/python -m tests.conformance.run

stress: .venv/installed-dev  ## Run the durability tests at full size
	FORESTAY_STRESS=full $(BIN)/pytest -q tests/stress

bench: .venv/installed-dev  ## Measure speed against an empty MCP server
	status=0; for part in daemon search pruning growth hook dashboard; do \
		$(BIN)/python -m tests.benchmarks.$$part || status=1; \
	done; exit $$status

bench-peers: .venv/installed-dev  ## Measure speed against other memory servers
	$(BIN)/python -m tests.benchmarks.peers

# Not python, which a venv that failed for want of ensurepip has too.
$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Forestay needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/installed
