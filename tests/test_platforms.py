"""What the build does for other processors and compilers. `.ci/cross.py` runs the results."""

import runpy
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import SimpleNamespace

import pytest

from tagger.model.rescorers.student import instruction_sets

SETUP = Path(__file__).parent.parent / "setup.py"


@pytest.fixture
def flags_on(monkeypatch, tmp_path):
    """A function that gives the flags of each build of the student's kernels on a platform."""
    pytest.importorskip("setuptools")
    pytest.importorskip("Cython")
    monkeypatch.setattr("Cython.Build.cythonize", lambda modules, **_: modules)
    setup = runpy.run_path(str(SETUP))
    monkeypatch.chdir(tmp_path)
    setup["KERNELS"].parent.mkdir(parents=True)
    setup["KERNELS"].write_text("import cython\n", encoding="utf-8")
    return lambda platform: {
        module.name.rpartition(".")[2]: " ".join(module.extra_compile_args)
        for module in setup["extensions"](platform)
    }


@pytest.mark.parametrize(
    ("platform", "variants", "unfused"),
    [
        ("linux-x86_64", ["avx2", "avx512_vnni"], "-ffp-contract=off"),
        ("linux-aarch64", ["dotprod"], "-ffp-contract=off"),
        ("macosx-11.0-arm64", ["dotprod"], "-ffp-contract=off"),
        ("macosx-10.9-universal2", ["avx2", "avx512_vnni", "dotprod"], "-ffp-contract=off"),
        ("win-amd64", ["avx2"], "/fp:precise"),
        ("win-arm64", [], "/fp:precise"),
    ],
)
def test_each_platform_gets_its_kernels_and_no_fused_multiply_add(
    flags_on, platform, variants, unfused
):
    flags = flags_on(platform)
    assert list(flags) == ["kernels", *(f"kernels_{name}" for name in variants), "_runtime"]
    assert all(unfused in each for each in flags.values())


def test_each_compiler_gets_flags_that_it_knows(flags_on):
    assert all(flag[0] == "/" for each in flags_on("win-amd64").values() for flag in each.split())
    assert flags_on("macosx-10.9-universal2")["kernels_avx2"].endswith("-Xarch_x86_64 -mavx2")


@pytest.mark.parametrize(("real", "best"), [(True, "avx512_vnni"), (False, "baseline")])
def test_a_kernel_that_was_built_without_its_instructions_is_not_chosen(monkeypatch, real, best):
    name = "tagger.model.rescorers.student.kernels_avx512_vnni"
    build = SimpleNamespace(__spec__=ModuleSpec(name, None), has_its_instructions=lambda: real)
    monkeypatch.setitem(sys.modules, name, build)
    processor = {"AVX512_SKX": True, "AVX512VNNI": True}
    monkeypatch.setattr("numpy._core._multiarray_umath.__cpu_features__", processor)
    assert instruction_sets.available()[0] == best
