"""Compiles each module that has a .pxd file. With no compiler, the same files run as they are."""

import os
import sys
from pathlib import Path
from threading import Lock

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

#: The inner loops, which go without bounds checks. Each index in them comes from a byte, or from
#: a model that has been checked. All other modules keep Python's checks.
KERNEL = """
    _decoding.fast_path _decoding.filter _layout.plain _layout.scanning
    _probers.coding_scheme _probers.distribution _probers.emission _probers.inventory
    _probers.sample _probers.sequences _probers.utf8 _probers.words
""".split()  # noqa: SIM905
#: The Makefile sets this while it installs, since it then compiles only what has changed.
IS_SKIPPED = os.environ.get("STREAM_DETECT_UNCOMPILED") == "1"
#: The tests and fuzzers set this, to have every index in the kernel checked all the same.
IS_CHECKED = os.environ.get("STREAM_DETECT_CHECKED") == "1"
#: Cython translates one module at a time, while the compiler works on others.
TRANSLATING = Lock()


def is_kernel(name: str) -> bool:
    return name.removeprefix("stream_detect.") in KERNEL


def extension(types: Path) -> Extension:
    name = ".".join(types.with_suffix("").parts)
    optimisation = "-O0" if IS_CHECKED else "-O3"
    # Fused multiplication would make a few floats round differently from one machine to the next.
    flags = [] if os.name == "nt" else [optimisation, "-g0", "-ffp-contract=off"]
    if sys.platform == "linux":
        # Calls into Python's library then take one jump less.
        flags.append("-fno-plt")
    return Extension(name, [types.with_suffix(".py").as_posix()], extra_compile_args=flags)


class BuildWithCython(build_ext):
    """The modules call each other in C, so either all of them are compiled, or none."""

    def build_extensions(self) -> None:
        if not self.has_compiler():
            self.warn("no C compiler, or no Python headers: stream-detect will run uncompiled")
            for module in self.extensions:
                # An earlier build may have left it, and setuptools ships whatever is there.
                Path(self.get_ext_fullpath(module.name)).unlink(missing_ok=True)
            self.extensions = []
            return
        # Threads, unlike Cython's own workers, need no pool of processes.
        self.parallel = os.cpu_count()
        super().build_extensions()

    def build_extension(self, module: Extension) -> None:
        with TRANSLATING:
            module.sources = translated(module)
        super().build_extension(module)

    def has_compiler(self) -> bool:
        probe = Path(self.build_temp, "probe.c")
        probe.parent.mkdir(parents=True, exist_ok=True)
        probe.write_text("#include <Python.h>\n")
        try:
            self.compiler.compile([str(probe)], output_dir=self.build_temp)
        except (BaseError, CCompilerError):
            return False
        return True


def translated(module: Extension) -> list[str]:
    """Its sources in C."""
    has_checks = IS_CHECKED or not is_kernel(module.name)
    (in_c,) = cythonize(
        [module],
        build_dir="build/checked-c" if IS_CHECKED else "build/c",
        compiler_directives={
            "annotation_typing": False,
            "infer_types": True,
            "boundscheck": has_checks,
            "initializedcheck": has_checks,
            "wraparound": not is_kernel(module.name),
            "freethreading_compatible": True,
        },
        quiet=True,
    )
    return in_c.sources


modules = [] if IS_SKIPPED else sorted(Path("stream_detect").rglob("*.pxd"))
setup(ext_modules=list(map(extension, modules)), cmdclass={"build_ext": BuildWithCython})
