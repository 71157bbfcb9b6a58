"""Compile the hot loops: every module of the package that imports `cython`."""

import os
import re
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# One copy of Cython's support code for all modules: a smaller wheel and a quicker start.
RUNTIME = "tagger._runtime"
# Callers validate indices once, before a kernel runs.
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
}
FLAGS = (
    ["/D__builtin_prefetch=(void)"]
    if os.name == "nt"
    else ["-O3", "-g0", "-fno-math-errno", "-Wno-array-bounds"]
)

extensions = [
    Extension(".".join(path.with_suffix("").parts), [path.as_posix()], extra_compile_args=FLAGS)
    for path in sorted(Path("tagger").rglob("*.py"))
    if re.search(r"^import cython$", path.read_text(encoding="utf-8"), re.MULTILINE)
]
Path("build/tagger").mkdir(parents=True, exist_ok=True)
extensions.append(Extension(RUNTIME, ["build/tagger/_runtime.c"], extra_compile_args=FLAGS))

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=RUNTIME,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
