from pathlib import Path

import numpy as np
import pytest

from tagger.corpus.batch import Tagging
from tagger.corpus.parsing import parse
from tagger.formats.reader import read_corpus
from tagger.formats.writer import join_pieces, render_piece


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[2] / "corpora"


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, exactly as given, and return its path."""

    def save(content, name="corpus"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    return lambda content, name="corpus", **options: list(
        read_corpus(save(content, name), **options)
    )


@pytest.fixture(scope="session")
def convert():
    """Tag files by word length: the first of `names` for an even one, the second for an odd."""

    def convert(*paths, to=None, column=None, names=("NOUN", "VERB"), confident=False, **options):
        def pieces():
            for chunk in read_corpus(*paths, **options).chunks():
                batch = parse(chunk, with_tags=False)
                tags = np.array([len(word) % 2 for word in batch.words.strings()], np.int32)
                doubts = (
                    np.full(len(tags), 0.75),
                    np.column_stack((1 - tags, np.full_like(tags, -1))),
                    np.tile([0.25, 0.0], (len(tags), 1)),
                )
                tagging = Tagging(names, tags, tags == 1, *(doubts if confident else ()))
                yield render_piece(batch, tagging, to, column)

        return b"".join(join_pieces(pieces())).decode()

    return convert
