# Every target makes .venv first. TensorFlow 2.20 and its companions need Python 3.11 or 3.12.
SUPPORTED = import sys; sys.exit(sys.version_info[:2] not in ((3, 11), (3, 12)))
PYTHON ?= $(shell for p in python3 python3.12 python3.11; do \
	$$p -c '$(SUPPORTED)' 2>/dev/null && echo $$p && break; done)
BIN = .venv/bin
# The tests spend most of their time tracing graphs, which uses one core.
PARALLEL ?= --numprocesses 2

.PHONY: install demo test test-all test-system check

install: .venv/installed

.venv/installed: setup.cfg pyproject.toml
	$(if $(PYTHON),,$(error Python 3.11 or 3.12 is needed; name it with PYTHON=))
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev,meteor]'
	touch $@

demo: install
	$(BIN)/cbsum demo

test: install
	$(BIN)/pytest $(PARALLEL) --dist loadfile tests/unit tests/integration

test-system: install
	$(BIN)/pytest $(PARALLEL) --dist worksteal tests/system

test-all: test test-system

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
