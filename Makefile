# Needs Python 3.11 or later with pip, and Rust. Everything else goes into .venv.

PYTHON ?= python3
BIN := .venv/bin
NATIVE_SOURCES := Cargo.toml Cargo.lock $(shell find rust -name Cargo.toml -o -path '*/src/*' -name '*.rs')

.PHONY: demo test lint docs bench floors

demo: .venv/built
	$(BIN)/python examples/overview.py

test: lint .venv/built .venv/test
	# With the bindings named, features resolve as for the wheel, and its build is reused.
	cargo test --release --locked -p flatleader -p flatleader-bindings
	cargo test --locked -p flatleader --test paths wild # A debug build must fit a thread's stack.
	$(BIN)/python -m mypy.stubtest flatleader._native
	$(BIN)/pytest -q -n 2

lint: docs .venv/built .venv/test
	cargo fmt --all --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --locked --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps -p flatleader
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# The manual as a site, in target/site. A broken link or a page left out of the menu fails it.
docs: .venv/docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

bench: .venv/built .venv/test .venv/bench
	$(BIN)/python benches/run.py

# The tests again, on the oldest version of each dependency that pyproject.toml allows. The command
# line's libraries come second, since they raise the others' floors. The oldest distributed hangs as
# it closes a cluster that has lost a worker, so that test is left out.
FLOORS := .venv/floors
LOWEST := $(BIN)/uv pip install --quiet -p $(FLOORS) --resolution lowest-direct -r pyproject.toml
WITH_CLI := $(shell grep -lE '\bcli\b|-m"?,? "?flatleader' tests/test_*.py)
floors: .venv/built
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear -p $(BIN)/python $(FLOORS)
	$(LOWEST) --extra arrow --extra dask --extra pandas --extra plot --extra polars
	$(BIN)/uv pip freeze -p $(FLOORS) > $(FLOORS)/pins.txt
	$(BIN)/uv pip install --quiet -p $(FLOORS) -c $(FLOORS)/pins.txt --group test
	PYTHONPATH=$(abspath python) $(FLOORS)/bin/pytest -q -n 2 $(addprefix --ignore=,$(WITH_CLI)) \
		-k 'not loses_a_worker'
	$(LOWEST) --extra cli
	PYTHONPATH=$(abspath python) $(FLOORS)/bin/pytest -q -n 2 $(WITH_CLI)

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "pip>=25.1"

.venv/built: .venv/pyvenv.cfg pyproject.toml $(NATIVE_SOURCES)
	$(BIN)/pip install --editable ".[cli,pandas,plot]"
	touch $@

.venv/test .venv/docs .venv/bench: .venv/pyvenv.cfg pyproject.toml
	$(BIN)/pip install --quiet --group $(notdir $@)
	touch $@
