import csv
import io

import pytest

from tagger import read_corpus


@pytest.fixture
def tag(english, tmp_path):
    """Tag a file of this name and content, and return the output."""

    def run(name, content, to=None, tagger=english, request=None, **reading):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        output = io.BytesIO()
        tagger.tag_files(read_corpus(tmp_path / name, **reading), output, to=to, **request or {})
        return output.getvalue().decode()

    return run


@pytest.fixture
def rows(tag):
    """The same as a table, read by the standard library."""
    return lambda *file, **options: list(
        csv.DictReader(io.StringIO(tag(*file, "csv", **options), newline=""))
    )


@pytest.fixture
def small_blocks(monkeypatch):
    """Read sources a few bytes at a time from here on."""
    return lambda size: monkeypatch.setattr("tagger.corpus.sources.BLOCK_BYTES", size)
