"""Compile the hot loops: every module of the package that imports `cython`."""

import os
import re
import shutil
import sysconfig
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

# The student's kernels are also built for newer x86 processors, and one is chosen at run time.
KERNELS = Path("tagger/model/rescorers/student/kernels.py")
SHORTS = [("STUDENT_WEIGHT", "short"), ("STUDENT_ACTIVATION", "short")]
BYTES = [("STUDENT_WEIGHT", "signed char"), ("STUDENT_ACTIVATION", "unsigned char")]
INSTRUCTION_SETS = {
    "avx2": (["/arch:AVX2" if os.name == "nt" else "-mavx2"], SHORTS),
    "avx512_vnni": (["-mavx512bw", "-mavx512vl", "-mavx512dq", "-mavx512vnni"], BYTES),
}


def extension(module: Path, source: Path, flags: list[str], macros: list) -> Extension:
    name = ".".join(module.with_suffix("").parts)
    return Extension(
        name, [source.as_posix()], extra_compile_args=FLAGS + flags, define_macros=macros
    )


def kernel_variant(name: str, flags: list[str], macros: list) -> Extension:
    """It is optional, since an older compiler may not know the flags."""
    module = KERNELS.with_stem(f"kernels_{name}")
    copy = Path("build", module.name)
    copy.parent.mkdir(exist_ok=True)
    shutil.copy2(KERNELS, copy)
    variant = extension(module, copy, flags, macros)
    variant.optional = True
    return variant


extensions = [
    extension(path, path, [], SHORTS if "student" in path.parts else [])
    for path in sorted(Path("tagger").rglob("*.py"))
    if re.search(r"^import cython$", path.read_text(encoding="utf-8"), re.MULTILINE)
]
if sysconfig.get_platform().endswith(("x86_64", "amd64")):
    extensions += [kernel_variant(name, *build) for name, build in INSTRUCTION_SETS.items()]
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
