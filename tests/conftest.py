import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("TAGGER_DATA", ROOT.parent / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora. Tests that ask for it are skipped where it is absent."""
    if not DATA.is_dir():
        pytest.skip("set TAGGER_DATA to the folder of public corpora")
    return DATA


@pytest.fixture(scope="session")
def treebank(data):
    """The path of one split of a UD treebank."""
    return lambda name, split: data / "ud" / name / f"{name}-ud-{split}.conllu.gz"
