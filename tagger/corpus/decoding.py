"""Turn a source's bytes into UTF-8."""

import codecs
from collections.abc import Iterator

from tagger.corpus.utf8 import count_lines
from tagger.errors import CorpusError

# Bytes as they arrive, each block with how far into its source it reaches.
Blocks = Iterator[tuple[bytes, int]]


def check_encoding(encoding: str) -> str:
    """The encoding's usual name."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise CorpusError(
            f"unknown encoding {encoding!r}; common ones are utf-8, utf-16, cp1252 and latin-1"
        ) from None
    return codecs.lookup(encoding).name


def undecodable(place: str, encoding: str) -> CorpusError:
    return CorpusError(
        f"{place}: the bytes are not valid {encoding}; "
        "name the file's encoding with --encoding, such as cp1252 or utf-16"
    )


def transcode(blocks: Blocks, name: str, encoding: str) -> Blocks:
    decoder = codecs.getincrementaldecoder(encoding)()
    line, position = 1, 0
    try:
        for block, position in blocks:
            data = decoder.decode(block).encode()
            line += count_lines(data)
            yield data, position
        yield decoder.decode(b"", final=True).encode(), position
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
        raise undecodable(f"{name}:{line}", encoding) from None


def refuse_binary(blocks: Blocks, name: str) -> Blocks:
    """Pass the blocks on, unless there is a zero among their first bytes."""
    unchecked = 512
    for block, position in blocks:
        if b"\0" in block[:unchecked]:
            raise CorpusError(
                f"{name}:1: not a text file; leave it out, or if it is UTF-16, pass "
                "--encoding utf-16"
            )
        unchecked = max(unchecked - len(block), 0)
        yield block, position
