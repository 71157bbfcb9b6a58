import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tagger

PACKAGE = Path(tagger.__file__).parent


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)


def test_tagging_loads_no_other_nlp_library():
    code = "import sys, tagger; tagger.pos_tag(['a']); import tagger.pipeline; print(*sys.modules)"
    loaded = set(python(code).stdout.split())
    assert "tagger.pipeline" in loaded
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
    assert f'pip install "tagger[{extra}]"' in done.stderr.splitlines()[-1]


def test_an_uncompiled_checkout_says_how_to_build(tmp_path):
    compiled = shutil.ignore_patterns("*.so", "*.pyd", "*.tagger", "__pycache__")
    shutil.copytree(PACKAGE, tmp_path / "tagger", ignore=compiled)
    # Without site-packages, where an editable install would lend its compiled modules.
    command = [sys.executable, "-S", "-m", "tagger", "tag"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "is not compiled. Run `pip install -e .`" in done.stderr


def test_the_package_is_marked_as_typed():
    assert (PACKAGE / "py.typed").is_file()
