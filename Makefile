PYTHON ?= python3
VENV ?= .venv
# DATA=DIR names the suites and training sentences that docs/accuracy.md and training.md describe.
WITH_DATA = $(if $(DATA),--data $(DATA))
CORPUS ?= build/corpus
BIN := $(VENV)/bin

.PHONY: demo test corpus model fit accuracy speed

demo: $(VENV)/.base
	$(BIN)/python examples/demo.py

test: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/pytest -q

corpus: $(VENV)/.base
	$(BIN)/python -m training.corpus $(DATA)/train $(CORPUS)

model: $(VENV)/.base
	test -d $(CORPUS) || $(MAKE) corpus
	$(BIN)/python -m training.build $(CORPUS)

fit: $(VENV)/.base
	$(BIN)/python -m training.development build/development.json
	$(BIN)/python -m training.fit priors build/development.json
	$(BIN)/python -m training.fit numbers build/development.json

accuracy: $(VENV)/.bench
	PYTHONPATH=. $(BIN)/python benchmarks/accuracy.py $(WITH_DATA)

speed: $(VENV)/.bench
	$(BIN)/python benchmarks/speed.py $(WITH_DATA)
	$(BIN)/python benchmarks/logs.py $(WITH_DATA)

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e .
	touch $@

# One stamp for each optional group in pyproject.toml.
$(VENV)/.%: $(VENV)/.base
	$(BIN)/python -m pip install -q -e '.[$*]'
	touch $@
