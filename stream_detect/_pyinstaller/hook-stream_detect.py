"""What a frozen program needs of this package, and PyInstaller cannot see for itself."""

import ast
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from stream_detect._compression import FORMATS

_LEFT_OUT = "stream_detect._cli", "stream_detect.__main__", "stream_detect._pyinstaller"


def _imports(source: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module


datas = collect_data_files("stream_detect", includes=["**/*.bin", "**/*.zlib"])
# The public names are imported on first use. The command is no part of a user's program.
hiddenimports = collect_submodules("stream_detect", lambda name: not name.startswith(_LEFT_OUT))
# A binary hides its imports, which its source shows.
for binary in Path(__file__).parents[1].rglob(f"*{EXTENSION_SUFFIXES[0]}"):
    hiddenimports += _imports(binary.with_name(binary.name.partition(".")[0] + ".py"))
# `open_decompressed` imports these by name.
hiddenimports += [module for _, module in FORMATS.values()]
