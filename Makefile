# Each target installs what it needs into .venv. With VENV=<folder>, that environment is used
# as it is, and nothing is installed.
PYTHON ?= python3
ifndef VENV
VENV := .venv
extra = .venv/installed-$(1)
endif
BIN := $(VENV)/bin

.PHONY: test demo compare asv lint stub tables verify emulate wheel

test: $(call extra,test)
	$(BIN)/python -m pytest -n auto --maxprocesses 8 --dist worksteal $(ARGS)

demo: $(call extra,bench)
	$(BIN)/python -m asv_benchmarks.compare --group functions functions-16bit conversions \
		--name exp tanh erf sigmoid gelu to_float16 to_float32 --dtype float32 float64 float16 \
		--peer numpy scipy --seconds 0.1

compare: $(call extra,bench) $(call extra,peers)
	$(BIN)/python -m asv_benchmarks.compare $(ARGS)

asv: $(call extra,dev)
	$(BIN)/asv $(or $(ARGS),run)

lint: $(call extra,dev)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

stub: $(call extra,accuracy)
	$(BIN)/python -m vecmath._stub

tables: $(call extra,accuracy)
	$(BIN)/python -m vecmath_accuracy.fit $(ARGS)

verify: $(call extra,accuracy)
	$(BIN)/vecmath-accuracy verify $(ARGS)

emulate: $(call extra,accuracy)
	$(BIN)/vecmath-accuracy emulate $(ARGS)

# The wheel is built from the sdist, so a file that either one lacks shows.
wheel: $(call extra,dev)
	$(BIN)/python -m build $(ARGS)

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | .venv/pyvenv.cfg
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@

# Two installs into one environment must not overlap.
.NOTPARALLEL:
