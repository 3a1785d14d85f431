PYTHON ?= python3
VENV ?= .venv
# The suites and the Common Voice sentences; docs/training.md and docs/accuracy.md describe them.
DATA ?= ../shared/data
CORPUS ?= build/corpus
BIN := $(VENV)/bin

.PHONY: demo test corpus model accuracy speed

demo: $(VENV)/.base
	$(BIN)/python examples/demo.py

test: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q

corpus: $(VENV)/.train
	$(BIN)/python -m training.corpus $(DATA)/train $(CORPUS)

model: $(VENV)/.base
	test -d $(CORPUS) || $(MAKE) corpus
	$(BIN)/python -m training.build $(CORPUS)

accuracy: $(VENV)/.bench
	$(BIN)/python benchmarks/accuracy.py --data $(DATA)

speed: $(VENV)/.bench
	$(BIN)/python benchmarks/speed.py $(if $(wildcard $(DATA)),--data $(DATA))

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e .
	touch $@

# One stamp for each optional group in pyproject.toml.
$(VENV)/.%: $(VENV)/.base
	$(BIN)/python -m pip install -q -e '.[$*]'
	touch $@
