import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import tagger
from tagger.errors import EXTRAS

PACKAGE = Path(tagger.__file__).parent
ROOT = Path(__file__).parent.parent
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PROJECT = SETTINGS["project"]


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)


def test_tagging_loads_no_other_nlp_library():
    code = "import sys, tagger.decoding.files; tagger.pos_tag(['a']); print(*sys.modules)"
    loaded = set(python(code).stdout.split())
    assert "tagger.decoding.files" in loaded
    assert loaded.isdisjoint({"nltk", "spacy", "conllu", "dask", "distributed"})


@pytest.mark.parametrize(
    ("module", "extra", "code"),
    [
        ("spacy", "spacy", "import tagger.integrations.spacy"),
        ("distributed", "dask", "import tagger.cli; tagger.cli.main()"),
    ],
)
def test_a_missing_extra_gives_the_install_command(module, extra, code):
    arguments = ["tagger", "tag", "--scheduler", "never-contacted://"]
    done = python(f"import sys; sys.modules[{module!r}] = None; sys.argv = {arguments}; {code}")
    assert done.returncode == 1
    [requirement] = PROJECT["optional-dependencies"][extra]
    assert done.stderr.endswith(f'pip install "{requirement}"\n')


def test_the_hints_name_what_each_extra_installs():
    assert EXTRAS.items() <= PROJECT["optional-dependencies"].items()


def test_every_supported_python_is_built_and_tested():
    versions = [name.split()[-1] for name in PROJECT["classifiers"] if "Python :: 3." in name]
    assert PROJECT["requires-python"] == f">={versions[0]}"
    assert SETTINGS["tool"]["cibuildwheel"]["build"] == [
        f"cp{version.replace('.', '')}-*" for version in versions
    ]
    assert json.dumps(versions) in (ROOT / ".github/workflows/test.yml").read_text()


@pytest.mark.parametrize("skip", ["pytest.importorskip('absent')", "def test(): pytest.skip()"])
def test_in_ci_a_skipped_test_fails_where_the_corpora_are(tmp_path, skip):
    shutil.copy(ROOT / "tests" / "conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(f"import pytest\n{skip}")
    (tmp_path / "test_other.py").write_text("def test(): pass")
    command = [sys.executable, "-m", "pytest", "--no-skips", tmp_path]
    for data, fails in [(tmp_path, True), (tmp_path / "absent", False)]:
        env = os.environ | {"TAGGER_DATA": str(data), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert bool(done.returncode) == ("may be skipped" in done.stdout) == fails


def test_an_uncompiled_checkout_says_how_to_build(tmp_path):
    compiled = shutil.ignore_patterns("*.so", "*.pyd", "*.tagger", "__pycache__")
    shutil.copytree(PACKAGE, tmp_path / "tagger", ignore=compiled)
    # Without site-packages, where an editable install would lend its compiled modules.
    command = [sys.executable, "-S", "-m", "tagger", "tag"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "is not compiled. Run `pip install -e .`" in done.stderr


def test_the_package_is_marked_as_typed():
    assert (PACKAGE / "py.typed").is_file()
