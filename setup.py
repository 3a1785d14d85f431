"""Compiles the core with Cython. The same files run uncompiled wherever that fails."""

import os

from Cython.Build import cythonize
from setuptools import Extension, setup

#: The inner loops. Each index in them comes from a byte, or from a model that has been checked.
KERNEL = """
    _decoding.fast_path _decoding.filter _layout.plain _layout.scanning
    _probers.coding_scheme _probers.distribution _probers.emission _probers.inventory
    _probers.sample _probers.sequences _probers.utf8 _probers.words
""".split()  # noqa: SIM905
#: The Makefile sets this while it installs, since it then compiles only what has changed.
IS_SKIPPED = os.environ.get("STREAM_DETECT_UNCOMPILED") == "1"
#: The tests and fuzzers set this, to have every index checked all the same.
IS_CHECKED = os.environ.get("STREAM_DETECT_CHECKED") == "1"

# Floats only weigh answers, but they must round alike on every machine.
flags = [] if os.name == "nt" else ["-O1" if IS_CHECKED else "-O3", "-g0", "-ffp-contract=off"]
modules = [f"stream_detect.{name}" for name in KERNEL if not IS_SKIPPED]
extensions = cythonize(
    [
        Extension(name, [name.replace(".", "/") + ".py"], extra_compile_args=flags)
        for name in modules
    ],
    build_dir="build/checked-c" if IS_CHECKED else "build/c",
    compiler_directives={
        "language_level": 3,
        "boundscheck": IS_CHECKED,
        "initializedcheck": IS_CHECKED,
        "freethreading_compatible": True,
    },
    quiet=True,
)
for extension in extensions:
    extension.optional = True
setup(ext_modules=extensions, options={"build_ext": {"parallel": os.cpu_count()}})
