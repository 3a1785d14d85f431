"""In a checkout, keeps a compiled module from hiding the edits made to its source since."""

import sys
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import spec_from_file_location
from os import path

_ROOT = path.dirname(path.dirname(__file__))


class _NewerSourceFinder:
    @staticmethod
    def find_spec(name: str, folders: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("stream_detect."):
            return None
        stem = path.join(_ROOT, *name.split("."))
        source, binary = stem + ".py", stem + EXTENSION_SUFFIXES[0]
        if path.exists(binary) and path.getmtime(source) > path.getmtime(binary):
            return spec_from_file_location(name, source)
        return None


# An installer sets the times of files as it pleases, so they say nothing outside a checkout.
if path.exists(path.join(_ROOT, "setup.py")):
    sys.meta_path.insert(0, _NewerSourceFinder)
