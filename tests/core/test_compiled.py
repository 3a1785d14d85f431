"""Which of a source and its binary is imported, in a copy of the package."""

import os
import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES

import pytest

from stream_detect import _compiled

#: Finding a module does not load it, so an empty file can stand for the binary.
FIND = """
import importlib.util, stream_detect
print(importlib.util.find_spec("stream_detect._layout.scanning").origin)
"""


@pytest.mark.parametrize(
    ("is_checkout", "is_edited", "suffix"),
    [
        (True, True, ".py"),
        (True, False, EXTENSION_SUFFIXES[0]),
        (False, True, EXTENSION_SUFFIXES[0]),
    ],
    ids=["edited", "built since", "installed"],
)
def test_an_edited_source_beats_a_stale_binary(tmp_path, is_checkout, is_edited, suffix):
    package = tmp_path / "stream_detect"
    shutil.copytree(
        os.path.dirname(_compiled.__file__),
        package,
        ignore=shutil.ignore_patterns("*.so", "*.pyd", "*.bin", "__pycache__", "data"),
    )
    if is_checkout:
        (tmp_path / "setup.py").touch()
    source = package / "_layout" / "scanning.py"
    binary = source.with_suffix(EXTENSION_SUFFIXES[0])
    binary.touch()
    built = source.stat().st_mtime + (-10 if is_edited else 10)
    os.utime(binary, (built, built))

    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    origin = subprocess.check_output(
        [sys.executable, "-c", FIND], cwd=tmp_path, env=environment, text=True, timeout=60
    )
    assert source.with_suffix(suffix).samefile(origin.strip())
