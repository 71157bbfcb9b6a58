"""`conllu`: the format of Universal Dependencies, and its variant CoNLL-U Plus."""

import re

from tagger.corpus.chunks import Head
from tagger.corpus.tag_column import CONLLU_COLUMNS
from tagger.errors import CorpusError
from tagger.formats.base import Format, Options
from tagger.formats.column_map import find_column
from tagger.formats.conllu.parser import GLOBAL_COLUMNS, ConlluParser
from tagger.formats.conllu.writer import join_conllu, write_conllu

_FIRST_WORD = r"[01]([-.]\d+)?(\t[^\t]*){2}\t[^\t\d][^\t]*(\t[^\t]*){2}\t(\d+|_)(\t[^\t]*){3}"


def _declares(head: Head) -> bool:
    for row in head.rows():
        if re.match(r"#\s*(sent_id|text|global\.columns) =", row):
            return True
        if row[0] != "#":
            return "\t_" in row and bool(re.fullmatch(_FIRST_WORD, row))
    return False


def _open(head: Head, options: Options) -> ConlluParser:
    names: tuple[str, ...] = CONLLU_COLUMNS
    for row in head.rows():
        if declared := re.match(GLOBAL_COLUMNS, row):
            names = tuple(declared[1].lower().split())
        if declared or row[0] != "#":
            break
    word = find_column(names, options.word_column or "form", head.name)
    if word > len(names):
        raise CorpusError(f"{head.name}: has no column {word}; change --word-column")
    open_choice = options.expects_tags and not options.column and {"upos", "xpos"} <= set(names)
    filled = _filled_column(head, names) if open_choice else "upos"
    return ConlluParser(head.name, names, names[word - 1], filled)


def _filled_column(head: Head, names: tuple[str, ...]) -> str | None:
    """`upos` if any word has one. A pipe waits past its first sentence only if that has XPOS."""
    filled, words = None, 0
    for line in head.lines():
        cells = dict(zip(names, map(str.strip, line.split("\t")), strict=False))
        if not line.strip() and words and not filled:
            break
        if len(cells) == len(names) and line[0] != "#":
            words += 1
            if cells["upos"] not in ("", "_"):
                return "upos"
            if cells["xpos"] not in ("", "_"):
                filled = "xpos"
    return filled


CONLLU = Format(
    "conllu",
    ("conllu", "conllup"),
    _open,
    output="conllu",
    write=write_conllu,
    join=join_conllu,
    has_room=True,
    declares=_declares,
)
