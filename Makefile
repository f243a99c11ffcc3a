PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
RUNNABLE := .venv/runnable
APP := src/nextstop/server/static/worker.js
VOCABULARY := src/nextstop/core/places/vocabulary.json
# Folders are listed too, so that removing a file counts as a change.
APP_SOURCES := $(shell find web/src web/worker web/public web/build) web/client/index.ts
LIBRARIES := web/node_modules/.package-lock.json
# The Node.js in .venv, so that none need be installed.
NPM := cd web && PATH="$(CURDIR)/$(BIN):$$PATH" npm
# Three test processes fill two cores, since tests also wait. More threads would gain nothing.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 POLARS_MAX_THREADS=1
# Where this is set, each process that a test starts would compile all of nextstop's source again.
unexport PYTHONDONTWRITEBYTECODE
LOWEST := .venv-lowest
LOWEST_PIP := VIRTUAL_ENV=$(LOWEST) $(LOWEST)/bin/uv pip
# Between them, they use every dependency.
LOWEST_TESTS := tests/formats tests/core/test_local_time.py tests/core/test_opening_hours.py \
	tests/mining/periods tests/store/test_migrations.py tests/engine/ingest/test_bulk.py \
	tests/engine/test_workers.py::test_mining_on_dask_survives_a_killed_worker \
	tests/evaluation/test_predictions.py::test_the_terminal_and_the_report_show_repeats_and_differences \
	tests/cli/test_commands.py::test_the_demo_keeps_to_its_own_folder \
	$(addprefix tests/cli/test_,account_commands.py recommend_all.py text.py) \
	$(addprefix tests/server/,http/test_cors.py http/test_recommendations.py push/test_end_to_end.py \
		push/test_vapid.py routes/test_basemap.py routes/test_routes.py \
		test_real_server.py::test_a_servers_life)

.PHONY: install web client wheel demo test lowest lint reference lock clean-cache

install: $(INSTALLED) web

web: $(APP) $(VOCABULARY)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[train,dev]'
	touch $@ $(RUNNABLE)

# No extras, and so no PyTorch. Installing builds the web app and the vocabulary, so a change to
# either installs again.
$(RUNNABLE): pyproject.toml requirements.lock web/package-lock.json $(APP_SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	touch $@

$(LIBRARIES): web/package.json web/client/package.json web/package-lock.json | $(INSTALLED)
	$(NPM) ci --ignore-scripts

$(APP): $(LIBRARIES) $(APP_SOURCES) | $(INSTALLED)
	$(NPM) run --silent build

$(VOCABULARY): $(LIBRARIES) web/build/vocabulary.js | $(INSTALLED)
	$(NPM) run --silent vocabulary

# The TypeScript client, as a package for `npm install`.
client: $(LIBRARIES)
	mkdir -p dist
	$(NPM) run --silent types
	$(NPM) run --silent --workspace client build
	$(NPM) pack --silent --workspace client --pack-destination ../dist

wheel: | $(BIN)/pip
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .

demo: $(RUNNABLE)
	$(BIN)/nextstop demo

test: install
	$(ONE_THREAD) $(BIN)/pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder

# The oldest release that pyproject.toml allows of each dependency but PyTorch, in a venv of its own.
lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST_PIP) install --quiet --resolution lowest-direct --editable '.[plots,postgresql,dask]'
	$(LOWEST_PIP) freeze --exclude-editable > $(LOWEST)/versions.txt
	$(LOWEST_PIP) install --quiet --constraint $(LOWEST)/versions.txt \
		httpx2 hypothesis pandas psutil pytest xlsxwriter
	$(ONE_THREAD) NUMBA_CACHE_DIR=$(LOWEST)/numba $(LOWEST)/bin/pytest $(LOWEST_TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(NPM) run --silent lint

reference: $(INSTALLED)
	$(BIN)/python -m docs.generate

# Records what .venv holds. The build label is dropped, so that any build of PyTorch satisfies it.
lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock

clean-cache:
	find src -name '*.nb[ic]' -delete
