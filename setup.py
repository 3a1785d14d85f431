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
#: The steps between those loops, which every line takes. They keep all of Python's checks.
GLUE = """
    _decoding.buffer _decoding.eight_bit _decoding.engine _decoding.hold_queue _decoding.legacy
    _decoding.line_judge _decoding.modes _decoding.opening _decoding.signs _decoding.tally
    _decoding.utf8_text _decoding.writer _layout.opening
""".split()  # noqa: SIM905
#: The Makefile sets this while it installs, since it then compiles only what has changed.
IS_SKIPPED = os.environ.get("STREAM_DETECT_UNCOMPILED") == "1"
#: The tests and fuzzers set this, to have every index in the kernel checked all the same.
IS_CHECKED = os.environ.get("STREAM_DETECT_CHECKED") == "1"


def compiled(names: list[str], optimisation: str, checks: bool) -> list[Extension]:
    # Fused multiplication would make a few floats round differently from one machine to the next.
    flags = [] if os.name == "nt" else [optimisation, "-g0", "-ffp-contract=off"]
    modules = [f"stream_detect.{name}" for name in names]
    extensions = cythonize(
        [Extension(m, [m.replace(".", "/") + ".py"], extra_compile_args=flags) for m in modules],
        build_dir="build/checked-c" if IS_CHECKED else "build/c",
        compiler_directives={
            "boundscheck": checks,
            "initializedcheck": checks,
            "freethreading_compatible": True,
        },
        quiet=True,
    )
    for extension in extensions:
        extension.optional = True
    return extensions


if IS_SKIPPED:
    extensions = []
elif IS_CHECKED:
    extensions = compiled(KERNEL, "-O0", checks=True)
else:
    extensions = compiled(KERNEL, "-O3", checks=False) + compiled(GLUE, "-O2", checks=True)
setup(ext_modules=extensions, options={"build_ext": {"parallel": os.cpu_count()}})
