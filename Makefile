PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c .ci/constraints.txt
export AGENTS ?= .agents

.PHONY: install dev demo test test-agents check format docs

# The app alone. Python compiles only the modules that it loads, which saves a sixth of the space.
install: .venv/.app

# The app, with the tools for tests and benchmarks.
dev: .venv/.installed

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "saidonce needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml .ci/constraints.txt | $(BIN)/python
	$(PIP) --no-compile -e .
	touch $@

.venv/.installed: pyproject.toml .ci/constraints.txt | $(BIN)/python
	$(PIP) -e '.[bench,dev]'
	touch $@ .venv/.app

demo: install
	$(BIN)/saidonce demo

test: dev
	$(BIN)/pytest -q -n auto --dist worksteal

# The real agents against a mock model, in a network with only loopback. It is no part of CI.
test-agents: dev $(AGENTS)/node_modules
	unshare --map-root-user --net sh -c 'PATH=$$PATH:/usr/sbin; ip link set lo up && $(BIN)/pytest -q tests/real_agents'

$(AGENTS)/node_modules:
	npm install --silent --prefix $(AGENTS) @anthropic-ai/claude-code @openai/codex @google/gemini-cli opencode-ai

check: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.typeroot $(BIN)/lint-imports

format: dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

docs: dev
	$(BIN)/python tests/support/reference.py
