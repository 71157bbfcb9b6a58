"""Imports point one way, and tagging loads nothing that it does not need."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "tagger"
# A part may import itself and the layers below it.
LAYERS = [
    {"constants", "errors", "arrays", "limits", "native"},
    {"files", "collector"},
    {"tensor_file"},
    {"hmm", "lattice", "corpus"},
    {"formats"},
    {"tokenizer", "parallel"},
    {"model"},
    {"storage"},
    {"decoding"},
    {"training"},
    {"evaluation"},
    {"reports"},
    {"explain"},
    {"languages"},
    {"api", "cross_validation"},
    {"cli", "integrations"},
    {"__init__", "__main__"},
]
HEIGHTS = {part: height for height, layer in enumerate(LAYERS) for part in layer}
MODULES = sorted(PACKAGE.rglob("*.py"))


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), "use absolute imports"
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if hasattr(node, "module") else alias.name
                package, part, *_ = *name.removeprefix("cython.cimports.").split("."), None
                if package == "tagger":
                    yield part if part in HEIGHTS else "__init__"


def test_imports_point_down():
    upward = []
    for path in MODULES:
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        wrong = {part for part in imported_parts(path) if HEIGHTS[part] >= HEIGHTS[own]} - {own}
        upward += [f"{path.relative_to(PACKAGE)} imports {part}" for part in wrong]
    assert upward == []


def file_imports(package):
    """The files that each file imports, anywhere in it. A .pxd counts with its module."""
    files = [*package.rglob("*.py"), *package.rglob("*.pxd")]
    names = {
        path: ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        )
        for path in files
    }
    graph = {name: set() for name in names.values()}
    for path, name in names.items():
        source = path.read_text(encoding="utf-8")
        if path.suffix == ".pxd":
            graph[name] |= set(re.findall(r"^from (\S+) cimport", source, re.MULTILINE))
            continue
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                module = node.module.removeprefix("cython.cimports.")
                inner = {f"{module}.{alias.name}" for alias in node.names}
                graph[name] |= {each if each in graph else module for each in inner}
    return {name: imported - {name} for name, imported in graph.items()}


def test_no_files_import_each_other_in_a_circle():
    graphlib.TopologicalSorter(file_imports(PACKAGE)).prepare()


def test_a_circle_would_be_found(tmp_path):
    (package := tmp_path / "toy").mkdir()
    (package / "a.py").write_text("def late():\n    from toy import b")
    (package / "b.py").write_text("from cython.cimports.toy.c import thing")
    (package / "c.pxd").write_text("from toy.a cimport other")
    with pytest.raises(graphlib.CycleError):
        graphlib.TopologicalSorter(file_imports(package)).prepare()


def test_only_the_command_line_prints_or_exits():
    for path in MODULES:
        if "cli" not in path.relative_to(PACKAGE).parts:
            tree = ast.parse(path.read_text(encoding="utf-8"))
            calls = {
                ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)
            }
            assert not calls & {"print", "exit", "sys.exit"}, path


@pytest.mark.parametrize("module", ["tagger", "tagger.cli.tag"])
def test_tagging_loads_no_heavy_library(module):
    script = f"import sys, {module}; tagger.Tagger.load().tag_text('Hi.'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"nltk", "spacy", "dask", "rich", "jinja2", "conllu"} & set(loaded)
