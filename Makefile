PYTHON ?= python3
BIN := .venv/bin
IN_PARALLEL := --numprocesses auto --maxprocesses 4 --dist worksteal
PYTEST := $(BIN)/python -m pytest $(IN_PARALLEL)
LOWEST := .venv-lowest
INSTALLED := .venv/.installed
ANY_PYTHON := $(if $(wildcard $(INSTALLED)),$(BIN)/python,$(PYTHON))
WHEELS := $(wildcard wheels/*.whl)
DEVICE ?= cuda
DEMO := runs/demo-$(shell date +%Y%m%d-%H%M%S)

.PHONY: demo test test-slow test-all test-lowest gpu-check gpu-wheels lint install

demo: $(INSTALLED)
	$(BIN)/python run.py train --map MoveToBeacon --steps 300k --out $(DEMO)
	$(BIN)/python run.py eval $(DEMO) --episodes 100

test: $(INSTALLED)
	$(PYTEST) -m "not slow"

test-slow: $(INSTALLED)
	$(PYTEST) -m slow

test-all: $(INSTALLED)
	$(PYTEST)

# Every test, on the oldest releases that setup.py allows. pip cannot ask for those, and uv can.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install -q -c constraints.txt \
		uv build hypothesis pytest pytest-xdist "setuptools>=77"
	$(LOWEST)/bin/uv pip install -q --python $(LOWEST) --resolution lowest-direct \
		-e ".[gym,pettingzoo,plot,sb3,video]"
	NUMBA_CACHE_DIR="$(CURDIR)/$(LOWEST)/compiled" $(LOWEST)/bin/python -m pytest $(IN_PARALLEL)

# It needs no network: it takes torch and the other large packages from the Python at hand.
gpu-check: $(if $(WHEELS),wheels/site)
	PYTHONPATH="$(CURDIR):$(CURDIR)/wheels/site:$$PYTHONPATH" \
		$(ANY_PYTHON) benchmarks/gpu_check.py --device $(DEVICE)

# The packages that a machine for deep learning tends to lack. Each runs on any Python.
gpu-wheels:
	BUILD_EXTENSION=no $(PYTHON) -m pip wheel -q --no-deps -c constraints.txt -w wheels --no-binary websockets \
		pysc2 s2clientprotocol mpyq portpicker tomli-w websocket-client websockets

wheels/site: $(WHEELS)
	$(ANY_PYTHON) -m pip install -q --no-index --no-deps --upgrade --target $@ $(WHEELS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(INSTALLED)

$(INSTALLED): setup.py constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("sc2a2c needs Python 3.11 to 3.13. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -c constraints.txt -e ".[dev]"
	touch $@
