"""Fuzz one target with atheris: python -m fuzz TARGET [libFuzzer options]."""

import importlib
import sys
from pathlib import Path

import atheris

TARGETS = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))

if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
    sys.exit(f"usage: python -m fuzz {{{','.join(TARGETS)}}} [-max_total_time=600]")

# The targets borrow from the tests, which import their helpers from here.
sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

with atheris.instrument_imports(include=["stream_detect", "fuzz"]):
    target = importlib.import_module(f"fuzz.{sys.argv[1]}")
    # These are imported on first use, which would be too late to instrument them.
    importlib.import_module("stream_detect._decoder")
    importlib.import_module("stream_detect._decoding.legacy")
    importlib.import_module("stream_detect._encodings.table_codecs")
    importlib.import_module("stream_detect._encodings.multi_byte")
    importlib.import_module("stream_detect._encodings.euc_tw")
    importlib.import_module("stream_detect._encodings.utf7")

atheris.Setup(
    [sys.argv[0], *sys.argv[2:]], lambda data: target.check(atheris.FuzzedDataProvider(data))
)
atheris.Fuzz()
