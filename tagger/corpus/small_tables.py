"""Lexicons and tag maps: files that are read whole, with a few fields on each line."""

from collections.abc import Iterator

from tagger.corpus.decoding import check_encoding, refuse_binary, transcode
from tagger.corpus.sources import file_source
from tagger.corpus.utf8 import measure
from tagger.errors import CorpusError


def read_rows(name: str, encoding: str = "utf-8") -> Iterator[tuple[int, list[str]]]:
    """Number and split the lines that are not blank: at tabs, or at spaces if there are none.

    The file is read as UTF-8 if it is that, since `encoding` was named for the corpus beside it.
    """
    check_encoding(encoding)
    data = b"".join(block for block, _ in file_source(name).blocks(open))
    if not measure(data).valid or b"\0" in data:
        blocks = refuse_binary(transcode(iter([(data, 0)]), name, encoding), name)
        data = b"".join(block for block, _ in blocks)
    for number, line in enumerate(data.decode().split("\n"), 1):
        if row := line.removeprefix("\ufeff").rstrip():
            if "\r" in row:
                raise CorpusError(f"{name}:{number}: lines end in CR alone; save with LF or CRLF")
            yield number, [field.strip() for field in row.split("\t" if "\t" in row else None)]
