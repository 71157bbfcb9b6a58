"""Compile the hot loops: every module of the package that imports `cython`."""

import os
import re
import shutil
import sysconfig
from pathlib import Path
from typing import NamedTuple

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
# A fused multiply-add rounds once in place of twice, and training would then give another model on
# ARM than on x86-64. From Visual Studio 2022 on, /fp:precise fuses nothing.
GCC_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-Wno-array-bounds"]
MSVC_FLAGS = ["/fp:precise", "/D__builtin_prefetch=(void)"]

KERNELS = Path("tagger/model/rescorers/student/kernels.py")
# The C types that the student's kernels work on. Their records.pxd explains them.
SHORTS = {"WEIGHT": "short", "ACTIVATION": "short", "FACTOR": "short", "ZERO": "0"}
BYTES = SHORTS | {"WEIGHT": "signed char", "ACTIVATION": "unsigned char", "FACTOR": "unsigned char"}
SIGNED_BYTES = BYTES | {"FACTOR": "signed char", "ZERO": "128"}


class InstructionSet(NamedTuple):
    """The student's kernels are built once more for each, and one is chosen at run time."""

    processor: str
    gcc_flags: str
    msvc_flags: str | None
    # What a compiler defines as 1 if it has understood the flags.
    macro: str
    numbers: dict[str, str]


INSTRUCTION_SETS = {
    "avx2": InstructionSet("x86_64", "-mavx2", "/arch:AVX2", "__AVX2__", SHORTS),
    "avx512_vnni": InstructionSet(
        "x86_64", "-mavx512bw -mavx512vl -mavx512dq -mavx512vnni", None, "__AVX512VNNI__", BYTES
    ),
    "dotprod": InstructionSet(
        "arm64", "-march=armv8.2-a+dotprod", None, "__ARM_FEATURE_DOTPROD", SIGNED_BYTES
    ),
}
# How the names of the platforms that have each processor end.
PLATFORMS = {
    "x86_64": ("x86_64", "amd64", "universal2"),
    "arm64": ("arm64", "aarch64", "universal2"),
}


def extension(module: Path, source: Path, flags: list[str], macros: dict[str, str]) -> Extension:
    return Extension(
        ".".join(module.with_suffix("").parts),
        [source.as_posix()],
        extra_compile_args=flags,
        define_macros=[(f"STUDENT_{name}", value) for name, value in macros.items()],
    )


def instruction_flags(instructions: InstructionSet, platform: str) -> list[str]:
    """Empty where the platform cannot have these instructions."""
    if not platform.endswith(PLATFORMS[instructions.processor]):
        return []
    if platform.startswith("win"):
        return (instructions.msvc_flags or "").split()
    # Apple's compiler may build for two processors at once, and a flag is for one of them.
    only = [f"-Xarch_{instructions.processor}"] if platform.startswith("macosx") else []
    return [part for flag in instructions.gcc_flags.split() for part in (*only, flag)]


def kernel_variant(name: str, flags: list[str]) -> Extension:
    """It is optional, since an older compiler may not know the flags."""
    module = KERNELS.with_stem(f"kernels_{name}")
    copy = Path(shutil.copy2(KERNELS, Path("build", module.name)))
    instructions = INSTRUCTION_SETS[name]
    variant = extension(module, copy, flags, instructions.numbers | {"SET": instructions.macro})
    variant.optional = True
    return variant


def extensions(platform: str) -> list[Extension]:
    """The modules as C, with their flags for a platform such as linux-aarch64 or win-amd64."""
    flags = MSVC_FLAGS if platform.startswith("win") else GCC_FLAGS
    Path("build/tagger").mkdir(parents=True, exist_ok=True)
    modules = [
        extension(path, path, flags, SHORTS | {"SET": "1"} if "student" in path.parts else {})
        for path in sorted(Path("tagger").rglob("*.py"))
        if re.search(r"^import cython$", path.read_text(encoding="utf-8"), re.MULTILINE)
    ]
    for name, instructions in INSTRUCTION_SETS.items():
        if own_flags := instruction_flags(instructions, platform):
            modules.append(kernel_variant(name, flags + own_flags))
    modules.append(Extension(RUNTIME, ["build/tagger/_runtime.c"], extra_compile_args=flags))
    return cythonize(
        modules,
        build_dir="build",
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=RUNTIME,
    )


if __name__ == "__main__":
    setup(
        ext_modules=extensions(sysconfig.get_platform()),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
