# Every target does its own set-up. `make demo` needs Python 3.15; `make test` also needs Node 26.

VENV ?= .venv
BIN := $(VENV)/bin
IS_SUPPORTED := import sys; sys.exit(sys.version_info < (3, 15))
PYTHON ?= $(shell for p in python3.15 python3; do $$p -c '$(IS_SUPPORTED)' 2>/dev/null && echo $$p && break; done)
UV := UV_PROJECT_ENVIRONMENT=$(VENV) $(BIN)/uv --quiet
UV_VERSION = $(shell sed -n 's/^uv==//p' requirements.txt)
# Without --inexact, a target would uninstall what another one needs.
SYNC := $(UV) sync --frozen --inexact --python $(BIN)/python
TYPESCRIPT := sdk/typescript/node_modules/.package-lock.json

.PHONY: demo test test-fast lint bench soak console openapi lock print-requirements setup

demo: $(VENV)/.local
	$(BIN)/pombo demo

# Without bytecode files, each of the tests' subprocesses would compile its libraries again.
test test-fast: export PYTHONDONTWRITEBYTECODE =

# Three workers keep two cores busy, because the deployment and browser tests often wait.
test: setup
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

# The rules, the sender and the handlers, on moto. It needs no Node.
test-fast: $(VENV)/.dev
	$(BIN)/pytest -n auto --maxprocesses 4 tests/core tests/functions \
		--ignore tests/functions/console --ignore tests/functions/api/test_openapi.py $(ARGS)

lint: $(VENV)/.bench $(TYPESCRIPT)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	npm run --silent --prefix sdk/typescript lint

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ARGS)

soak: $(VENV)/.dev
	$(BIN)/python -m benchmarks.soak $(ARGS)

# The bundle is committed, so that running or deploying Pombo does not need esbuild.
console: node_modules/.package-lock.json
	npm run --silent console

# Also writes the TypeScript client's types and methods.
openapi: $(VENV)/.local $(TYPESCRIPT)
	$(BIN)/python -m pombo_functions.api.openapi > $(VENV)/openapi.json
	mv $(VENV)/openapi.json docs/openapi.json
	npm run --silent --prefix sdk/typescript generate

# Keeps the versions that still fit pyproject.toml; ARGS=--upgrade takes the latest.
lock: | $(BIN)/uv
	$(UV) lock $(ARGS)
	$(MAKE) --silent print-requirements > $(VENV)/requirements.txt
	mv $(VENV)/requirements.txt requirements.txt

# The deployment's pins come from the lock file, so the deployed versions are the tested ones.
print-requirements: | $(BIN)/uv
	@echo '# Exported from uv.lock by `make lock`.'
	@$(UV) export --locked --extra deploy --no-default-groups --no-emit-project --no-hashes --no-header --no-annotate

setup: $(VENV)/.dev $(VENV)/svix-1 node_modules/.package-lock.json $(TYPESCRIPT)

$(BIN)/uv:
	$(if $(PYTHON),,$(error Python 3.15 is required; name its executable with PYTHON=...))
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv==$(UV_VERSION)

$(VENV)/.local: pyproject.toml uv.lock | $(BIN)/uv
	$(SYNC) --extra local --no-default-groups
	touch $@

$(VENV)/.dev: pyproject.toml uv.lock | $(BIN)/uv
	$(SYNC) --all-extras
	touch $@

# The tests run both major versions of Svix's library. The dev group has the second, and what both depend on.
$(VENV)/svix-1: | $(BIN)/uv
	$(UV) pip install --python $(BIN)/python --target $@ --no-deps svix==1.99.1

$(VENV)/.bench: $(VENV)/.dev
	$(SYNC) --all-extras --group bench
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

$(TYPESCRIPT): sdk/typescript/package-lock.json
	npm ci --no-audit --no-fund --prefix sdk/typescript
