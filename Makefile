PYTHON ?= python3
BIN := .venv/bin
# Two workers, each on one thread, are quicker than letting their thread pools compete.
PYTEST := OMP_NUM_THREADS=1 TF_NUM_INTRAOP_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile
CORE_TESTS := tests/keras tests/models/test_likelihood.py tests/fitting/test_objective.py \
	tests/fitting/test_proxy.py

.PHONY: install demo test test-all test-lowest check-install lint docs bench

install: .venv/installed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# One environment: the demo installs psiz alone, and the other targets add the tools to it.
.venv/installed-alone: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed-alone

# The real jsPsych, which the slow tests run the exported studies on.
node_modules:
	npm install --silent --no-save --no-package-lock --ignore-scripts --prefix . \
		jspsych7@npm:jspsych@7 jspsych8@npm:jspsych@8

demo: .venv/installed-alone
	$(BIN)/psiz fit simulated-colors --out demo-output --overwrite

test: install
	$(PYTEST) -m "not slow"
	@echo "Skipped the slow suites (browser, cluster, examples, JAX); 'make test-all' runs them."

# PyTorch is large, and only slow tests need it. A pin keeps the download the same from run to run.
.venv/features: .venv/installed
	$(BIN)/python -m pip install --quiet torch==2.13.0 --editable ".[features]"
	touch $@

test-all: test .venv/features
	$(PYTEST) -m slow
	KERAS_BACKEND=jax $(PYTEST) -m "not slow" $(CORE_TESTS)

# The quick tests, with every dependency at its lower bound.
test-lowest: install
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct \
		--editable ".[dev]"
	$(subst $(BIN),.venv-lowest/bin,$(PYTEST)) -m "not slow"

check-install: install
	.ci/check-install

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: install
	$(BIN)/sphinx-build --quiet --fail-on-warning docs site

bench: install
	$(BIN)/python -m benchmarks $(ARGS)
