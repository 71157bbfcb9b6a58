"""Build the package for Windows or ARM on x86-64 Debian, and test it under wine or qemu.

    python .ci/cross.py windows            # the whole suite
    python .ci/cross.py arm tests/released # further arguments go to pytest

Run it in a checkout that is installed, with its lint extra. It needs micromamba, and names any
Debian packages that are missing. The target's Python, libraries and compiled code are kept in
$TAGGER_CROSS, or else ~/.cache/tagger-cross. Windows code is compiled by MinGW, not by MSVC.
"""

import filecmp
import os
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("TAGGER_CROSS", Path.home() / ".cache/tagger-cross")).resolve()
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PYTHON = "3.11"


class Target(NamedTuple):
    debian_packages: str
    # The platform's names for setup.py, conda and pip.
    platform: str
    conda_platform: str
    wheel_platforms: str
    # What pip leaves out, since it takes the requirements' conditions to be about this machine.
    more_requirements: str
    compiler: str
    # Paths are within the target's Python.
    compile_flags: str
    link_flags: str
    module_suffix: str
    site_packages: str


WINDOWS = Target(
    debian_packages="ccache gcc-mingw-w64-x86-64-win32 wine wine64",
    platform="mingw_x86_64",
    conda_platform="win-64",
    wheel_platforms="win_amd64",
    more_requirements="colorama tzdata",
    compiler="x86_64-w64-mingw32-gcc",
    # MinGW spills AVX registers to a stack that it has not aligned for them.
    compile_flags="-I{python}/include -DMS_WIN64 -Wa,-muse-unaligned-vector-move",
    link_flags=f"-static-libgcc {{python}}/python{PYTHON.replace('.', '')}.dll",
    module_suffix=".pyd",
    site_packages="Lib/site-packages",
)
ARM = Target(
    debian_packages="ccache gcc-aarch64-linux-gnu libc6-dev-arm64-cross libstdc++6-arm64-cross "
    "qemu-user",
    platform="linux-aarch64",
    conda_platform="linux-aarch64",
    wheel_platforms="manylinux_2_28_aarch64 manylinux_2_26_aarch64 manylinux2014_aarch64",
    more_requirements="",
    compiler="aarch64-linux-gnu-gcc",
    compile_flags=f"-I{{python}}/include/python{PYTHON} -fPIC",
    link_flags="",
    module_suffix=".so",
    site_packages=f"lib/python{PYTHON}/site-packages",
)


def run(*command: object, **options: Any) -> None:
    subprocess.run([*map(str, command)], check=True, **options)


def check_tools(target: Target) -> None:
    if subprocess.run(
        ["dpkg", "-s", *target.debian_packages.split()], capture_output=True
    ).returncode:
        sys.exit(f"First run: apt-get install --no-install-recommends {target.debian_packages}")


def install_python(target: Target, python: Path) -> None:
    """With the libraries of the tests, but no browser and no PyTorch."""
    if not python.exists():
        channel = "--channel", "conda-forge", "--platform", target.conda_platform
        run("micromamba", "create", "-qy", "--prefix", python, *channel, f"python={PYTHON}")
    extras = PROJECT["optional-dependencies"]
    own_extras, *libraries = extras["test"]
    wanted = [*PROJECT["dependencies"], *libraries, *target.more_requirements.split()]
    wanted += [each for name in own_extras.split("[")[1][:-1].split(",") for each in extras[name]]
    wanted.remove("playwright")
    listed, installed = "\n".join(wanted), python / "requirements.txt"
    if not installed.exists() or installed.read_text(encoding="utf-8") != listed:
        platforms = [f"--platform={name}" for name in target.wheel_platforms.split()]
        pip = sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--only-binary=:all:"
        where = "--target", python / target.site_packages, "--python-version", PYTHON, *platforms
        run(*pip, *where, *wanted)
        installed.write_text(listed, encoding="utf-8")


def copy_checkout(checkout: Path) -> None:
    shutil.rmtree(checkout, ignore_errors=True)
    listing = "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    for name in subprocess.check_output(listing, encoding="utf-8").split("\0"):
        if os.path.isfile(name):
            (checkout / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(name, checkout / name)


def install_package(target: Target, python: Path, checkout: Path) -> None:
    """Compile the C that Cython has made here, with setup.py's flags, as an editable install."""
    compiled = checkout.with_name("module.o")
    cached = os.environ | {"CCACHE_DIR": str(CACHE / "ccache")}
    for module in runpy.run_path("setup.py")["extensions"](target.platform):
        flags = [*target.compile_flags.format(python=python).split(), *module.extra_compile_args]
        flags += [f"-D{name}={value}" for name, value in module.define_macros]
        # As Python's own flags have it.
        flags += ["-DNDEBUG", "-fwrapv"]
        run("ccache", target.compiler, *flags, "-c", *module.sources, "-o", compiled, env=cached)
        library = checkout / (module.name.replace(".", "/") + target.module_suffix)
        linked = target.link_flags.format(python=python).split()
        run(target.compiler, "-shared", compiled, *linked, "-o", library)

    site = python / target.site_packages
    (site / "tagger.pth").write_text(os.path.relpath(checkout, site), encoding="utf-8")
    (record := site / "tagger-0.dist-info").mkdir(exist_ok=True)
    (record / "METADATA").write_text("Name: tagger\nVersion: 0\n", encoding="utf-8")
    with open(record / "entry_points.txt", "w", encoding="utf-8") as file:
        for group, entries in PROJECT["entry-points"].items():
            print(f"[{group}]", *map(" = ".join, entries.items()), sep="\n", file=file)


def under_qemu(python: Path) -> list[object]:
    """The command that starts Python. It is a script, so that Python can start itself again."""
    script = python / "bin/emulated"
    qemu = f'qemu-aarch64 -L /usr/aarch64-linux-gnu -0 "$0" "{python}/bin/python{PYTHON}"'
    script.write_text(f'#!/bin/sh\nexec {qemu} "$@"\n', encoding="utf-8")
    script.chmod(0o755)
    return [script]


def under_wine(python: Path) -> list[object]:
    """The command that starts Python, with Microsoft's own C library."""
    prefix = python.with_name("wine")
    os.environ.update(WINEPREFIX=str(prefix), WINEDEBUG="-all", WINEDLLOVERRIDES="ucrtbase=n,b")
    if not prefix.exists():
        run("wine", "winecfg", "-v", "win10")
        # Libraries written in Rust want this function, which wine 8 has only under an older name.
        exports = prefix / "bcryptprimitives.def"
        exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n", encoding="utf-8")
        run(WINDOWS.compiler, "-shared", exports, "-o", python / "bcryptprimitives.dll")
    return ["wine", python / "python.exe"]


def emulated(*command: object, cwd: Path) -> int:
    """The exit status. Python under wine can use pipes as its streams, but not files."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*map(str, command)], cwd=cwd, bufsize=0, **pipes) as process:
        process.stdin.close()
        while text := process.stdout.read(4096):
            os.write(sys.stdout.fileno(), text)
    return process.returncode


def trains_the_same_file(start_python: list[object], checkout: Path) -> bool:
    train = "-m", "tagger", "train", "corpora/sample-train.conllu", "--preset", "accurate", "-o"
    run(sys.executable, *train, checkout / "native.tagger")
    emulated(*start_python, *train, "emulated.tagger", cwd=checkout)
    return filecmp.cmp(checkout / "native.tagger", checkout / "emulated.tagger", shallow=False)


def main(name: str = "", *pytest_arguments: str) -> int | str | None:
    target = {"windows": WINDOWS, "arm": ARM}.get(name)
    if target is None:
        return __doc__
    os.chdir(ROOT)
    python, checkout = CACHE / name / "python", CACHE / name / "checkout"
    check_tools(target)
    install_python(target, python)
    copy_checkout(checkout)
    install_package(target, python, checkout)
    start_python = under_wine(python) if target is WINDOWS else under_qemu(python)
    same = trains_the_same_file(start_python, checkout)
    print(f"Training gives {'the same file as' if same else 'another file than'} here.", flush=True)
    pytest = "-m", "pytest", "--ignore=tests/evaluation/test_browser.py", *pytest_arguments
    status = emulated(*start_python, *pytest, cwd=checkout)
    # Windows has another library of mathematical functions, which may round otherwise.
    return status or (target is ARM and not same)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
