"""Choose the build of the student's kernels that suits this processor. All give the same tags."""

import os
from importlib import import_module
from importlib.util import find_spec

from tagger.errors import TaggerError

# Best first, with what each needs, by NumPy's names.
NEEDS = {
    "avx512_vnni": ["AVX512_SKX", "AVX512VNNI"],
    "avx2": ["AVX2"],
    "dotprod": ["ASIMDDP"],
    "baseline": [],
}


def _module(name: str) -> str:
    return "tagger.model.rescorers.student.kernels" + ("" if name == "baseline" else f"_{name}")


def available() -> list[str]:
    """The instruction sets that the processor has and that a build really uses, best first."""
    has = import_module("numpy._core._multiarray_umath").__cpu_features__
    return [
        name
        for name, needs in NEEDS.items()
        if all(map(has.get, needs))
        and find_spec(_module(name))
        and import_module(_module(name)).has_its_instructions()
    ]


def chosen_kernels() -> bytes:
    """The `Kernels` record of the best set, or of the one that TAGGER_INSTRUCTION_SET names."""
    names = available()
    name = os.environ.get("TAGGER_INSTRUCTION_SET") or names[0]
    if name not in names:
        raise TaggerError(f"TAGGER_INSTRUCTION_SET is {name!r}; here it can be {', '.join(names)}")
    return import_module(_module(name)).kernels()
