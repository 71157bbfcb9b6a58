"""Word lists: a word and its allowed tags on each line."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from tagger.corpus.chunks import read_chunks
from tagger.corpus.sources import file_source
from tagger.errors import CorpusError
from tagger.files import StrPath


@dataclass(frozen=True)
class Lexicon:
    """The tags that each word may take."""

    source: str
    words: dict[str, tuple[str, ...]]
    # The first line that has each tag.
    tag_lines: dict[str, int]

    def locate(self, tag: str) -> str:
        """Say where a tag first stands, for an error message."""
        return f"{self.source}:{self.tag_lines[tag]}"


def read_lexicon(path: StrPath, encoding: str = "utf-8") -> Lexicon:
    """Read a lexicon. A word on several lines may take the tags of them all."""
    name = os.fspath(path)
    words: dict[str, tuple[str, ...]] = {}
    tag_lines: dict[str, int] = {}
    for line, (word, *columns) in read_rows(name, encoding):
        tags = " ".join(columns).split()
        if not word or not tags:
            raise CorpusError(f"{name}:{line}: expected a word, a tab and the word's tags")
        words[word] = tuple(dict.fromkeys((*words.get(word, ()), *tags)))
        for tag in tags:
            tag_lines.setdefault(tag, line)
    if not words:
        raise CorpusError(f"{name}: is empty; expected a word and its tags on each line")
    return Lexicon(name, words, tag_lines)


def read_rows(name: str, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """Number and split the lines that are not blank: at tabs, or at spaces if there are none."""
    for chunk, _ in read_chunks([file_source(name)], "tokens", encoding):
        for number, line in enumerate(chunk.data.decode().split("\n"), chunk.line):
            if row := line.removeprefix("\ufeff").rstrip():
                fields = row.split("\t" if "\t" in row else None)
                yield number, [field.strip() for field in fields]
