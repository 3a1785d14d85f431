PYTHON ?= python3
VENV ?= .venv
# DATA=DIR names the suites and training sentences that docs/accuracy.md and training.md describe.
WITH_DATA = $(if $(DATA),--data $(DATA))
CORPUS ?= build/corpus
BIN := $(VENV)/bin
INSTALL := STREAM_DETECT_UNCOMPILED=1 $(BIN)/python -m pip install -q

.PHONY: demo test kernel checked corpus model fit accuracy speed

demo: kernel
	$(BIN)/python examples/demo.py

test: $(VENV)/.test kernel checked
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/pytest -q
	STREAM_DETECT_CHECKED=1 $(BIN)/pytest -q -o pythonpath="build/checked . tests/support" \
		tests/test_checked_build.py tests/core

# Compiles the modules that have changed, and puts each beside its source. The rest get their
# bytecode, as in an installed package.
kernel: $(VENV)/.base
	$(BIN)/python setup.py -q build_ext --inplace
	$(BIN)/python -m compileall -q stream_detect

# A copy of the package in build/checked, in which every index is checked.
checked: $(VENV)/.base
	STREAM_DETECT_CHECKED=1 $(BIN)/python setup.py -q build -b build/checked-objects \
		--build-lib build/checked

corpus: $(VENV)/.train kernel
	$(BIN)/python -m training.corpus $(DATA)/train $(CORPUS)

model: $(VENV)/.train kernel
	test -d $(CORPUS) || $(MAKE) corpus
	$(BIN)/python -m training.build $(CORPUS)

fit: $(VENV)/.train $(VENV)/.test kernel
	$(BIN)/python -m training.development build/development.json
	$(BIN)/python -m training.fit priors build/development.json
	$(BIN)/python -m training.fit numbers build/development.json

accuracy: $(VENV)/.bench kernel
	PYTHONPATH=. $(BIN)/python benchmarks/accuracy.py $(WITH_DATA)

speed: $(VENV)/.bench kernel
	$(BIN)/python benchmarks/speed.py $(WITH_DATA)
	$(BIN)/python benchmarks/logs.py $(WITH_DATA)
	PYTHONPATH=. $(BIN)/python benchmarks/streams.py $(WITH_DATA)

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'setuptools>=77' 'cython>=3.3' -e .
	touch $@

# One stamp for each optional group in pyproject.toml.
$(VENV)/.%: $(VENV)/.base
	$(INSTALL) -e '.[$*]'
	touch $@
