"""Word lists: a word and its allowed tags on each line, perhaps each with a lemma."""

import os
from dataclasses import dataclass

from tagger.corpus.sources import read_rows
from tagger.errors import CorpusError
from tagger.files import StrPath

# What TreeTagger's lexicons give where there is no lemma.
_NO_LEMMA = ("-", "_", "<unknown>")


@dataclass(frozen=True)
class LexiconFile:
    """The tags that each word may take."""

    source: str
    words: dict[str, tuple[str, ...]]
    # The first line that has each tag.
    tag_lines: dict[str, int]
    # The lemma of a word under a tag, where the file gives one.
    lemmas: dict[tuple[str, str], str]

    def locate(self, tag: str) -> str:
        """Say where a tag first stands, for an error message."""
        return f"{self.source}:{self.tag_lines[tag]}"


def read_lexicon(path: StrPath, encoding: str = "utf-8") -> LexiconFile:
    """Read a lexicon. A word on several lines may take the tags of them all."""
    name = os.fspath(path)
    rows = [(line, word, _fields(cells)) for line, (word, *cells) in read_rows(name, encoding)]
    if not rows:
        raise CorpusError(f"{name}: is empty; expected a word and its tags on each line")
    with_lemmas = _has_lemmas(rows)
    lexicon = LexiconFile(name, {}, {}, {})
    for line, word, fields in rows:
        if not word or not fields:
            raise CorpusError(f"{name}:{line}: expected a word, a tab and the word's tags")
        if with_lemmas and len(fields) % 2:
            raise CorpusError(f"{name}:{line}: expected a lemma after each tag, as on other lines")
        tags = fields[::2] if with_lemmas else " ".join(fields).split()
        lexicon.words[word] = tuple(dict.fromkeys((*lexicon.words.get(word, ()), *tags)))
        for tag in tags:
            lexicon.tag_lines.setdefault(tag, line)
        for tag, lemma in zip(tags, fields[1::2] if with_lemmas else (), strict=False):
            if lemma not in _NO_LEMMA or lemma == word:
                lexicon.lemmas.setdefault((word, tag), lemma)
    return lexicon


def _fields(cells: list[str]) -> list[str]:
    """A cell is a tag, a lemma, a tag and its lemma, or several tags. A lemma may have spaces."""
    fields: list[str] = []
    for cell in filter(None, cells):
        fields += [cell] if len(fields) % 2 else cell.split(None, -1 if len(cells) == 1 else 1)
    return fields


def _has_lemmas(rows: list[tuple[int, str, list[str]]]) -> bool:
    """Whether every second field is a lemma, as in TreeTagger's lexicons."""
    paired = [(word, fields) for _, word, fields in rows if fields and len(fields) % 2 == 0]
    tags = {tag for _, fields in paired for tag in fields[::2]}
    capitals = all(tag == tag.upper() for tag in tags) and any(map(str.isupper, tags))
    alike = [
        lemma in _NO_LEMMA
        or lemma[:2].casefold() == word[:2].casefold()
        # An irregular lemma, such as `go` for `went`, still looks like no tag.
        or (capitals and lemma != lemma.upper() and lemma.upper() not in tags)
        for word, (_, lemma, *_) in paired
        if lemma not in tags
    ]
    return sum(alike) > len(rows) / 3 and len(paired) > len(rows) / 2
