"""Compiles the core with Cython. The same files run uncompiled wherever that fails."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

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


def extensions(names: list[str], optimisation: str, checks: bool) -> list[Extension]:
    # Fused multiplication would make a few floats round differently from one machine to the next.
    flags = [] if os.name == "nt" else [optimisation, "-g0", "-ffp-contract=off"]
    modules = [f"stream_detect.{name}" for name in names]
    found = [
        Extension(m, [m.replace(".", "/") + ".py"], extra_compile_args=flags, optional=True)
        for m in modules
    ]
    for extension in found:
        extension.has_checks = checks
    return found


class BuildWithCython(build_ext):
    """Translating to C is slow, so it waits until a working compiler has been found."""

    def build_extensions(self) -> None:
        if not self.has_compiler():
            self.warn("no C compiler, or no Python headers: stream-detect will run uncompiled")
            return
        for checks in False, True:
            self.translate([one for one in self.extensions if one.has_checks == checks], checks)
        self.parallel = os.cpu_count()
        super().build_extensions()

    def has_compiler(self) -> bool:
        probe = Path(self.build_temp, "probe.c")
        probe.parent.mkdir(parents=True, exist_ok=True)
        probe.write_text("#include <Python.h>\n")
        try:
            self.compiler.compile([str(probe)], output_dir=self.build_temp)
        except (BaseError, CCompilerError):
            return False
        return True

    def translate(self, group: list[Extension], checks: bool) -> None:
        translated = cythonize(
            group,
            build_dir="build/checked-c" if IS_CHECKED else "build/c",
            compiler_directives={
                "boundscheck": checks,
                "initializedcheck": checks,
                "freethreading_compatible": True,
            },
            nthreads=os.cpu_count(),
            quiet=True,
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in group:
            extension.sources = sources[extension.name]


# Cython's worker processes may import this file.
if __name__ == "__main__":
    if IS_SKIPPED:
        modules = []
    elif IS_CHECKED:
        modules = extensions(KERNEL, "-O0", checks=True)
    else:
        modules = extensions(KERNEL, "-O3", checks=False) + extensions(GLUE, "-O2", checks=True)
    setup(ext_modules=modules, cmdclass={"build_ext": BuildWithCython})
