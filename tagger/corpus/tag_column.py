"""Which column of a corpus holds the tag, and the layers that stand beside it."""

from collections.abc import Mapping, Sequence

import numpy as np

from tagger.corpus.batch import Spans
from tagger.corpus.splice import choose, emptied, equal_to, is_blank, is_empty, weave
from tagger.corpus.tagsets import UPOS
from tagger.errors import CorpusError

CONLLU_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
JOINT = "upos+feats"
COLUMNS = ("upos", "xpos", JOINT)
MAX_COLUMN = 9_999
# What TreeTagger writes where it has no lemma.
_NO_LEMMAS = "<unknown>", "@card@", "@ord@"
# A name, a number from 1, or None for the format's usual column.
TagColumn = str | int | None


def column_choice(column: TagColumn) -> TagColumn:
    """A column of any file, as a number or a name."""
    if column is None:
        return None
    name = str(column).strip()
    if not name.lstrip("-").isdecimal() and name:
        return name.lower() if name.lower() in COLUMNS else name
    if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= MAX_COLUMN:
        return int(name)
    raise CorpusError(f"unknown column {column!r}; give its name, or its number from 1 up")


def check_column(column: TagColumn) -> TagColumn:
    """A column that a model can record: one of COLUMNS, or a number."""
    column = column_choice(column)
    if column not in (None, *COLUMNS) and not (isinstance(column, int) and column > 1):
        raise CorpusError(
            f"unknown tag column {column!r}; choose {', '.join(COLUMNS)} or a number from 2 up"
        )
    return column


def output_column(column: TagColumn, names: Sequence[str]) -> str | int:
    """The CoNLL-U column for a model's tags. Without one, only universal tags may go in UPOS."""
    column = check_column(column) or ("upos" if UPOS.issuperset(names) else "xpos")
    if isinstance(column, int) and not 3 <= column <= 9:
        raise CorpusError(f"CoNLL-U has no tags in column {column}; choose upos, xpos or 3 to 9")
    return {4: "upos", 5: "xpos"}.get(column, column) if isinstance(column, int) else column


def column_names(column: str | int) -> tuple[str, ...]:
    """The CoNLL-U columns that a tag fills."""
    if isinstance(column, int):
        return (CONLLU_COLUMNS[column - 1],)
    return ("upos", "feats") if column == JOINT else (column,)


def split_tag(tag: str, column: str | int) -> dict[str, str]:
    """What a tag puts in each of its `column_names`."""
    if column != JOINT:
        return dict.fromkeys(column_names(column), tag)
    upos, _, features = tag.partition("|")
    return {"upos": upos, "feats": features or "_"}


def joint_tag(upos: str, features: str) -> str:
    """A tag of the column upos+feats."""
    return upos if {upos, features} & {"", "_"} else f"{upos}|{features}"


def joint_tags(upos: Spans, features: Spans) -> Spans:
    """`joint_tag` for each word."""
    bare = is_blank(upos) | is_blank(features)
    return weave(upos, choose(bare, "|", ""), emptied(features, bare))


def given_layers(cells: Mapping[str, Spans], words: Spans, tags: Spans) -> dict[str, Spans]:
    """Layers as a batch holds them, from cells in which `_` stands for no value.

    But `_` is the lemma of the word `_`. And where other words have features, it says that a
    tagged word has none.
    """
    layers = {}
    for name, values in cells.items():
        missing = is_blank(values)
        if name == "lemma":
            missing = (missing & ~is_blank(words)) | equal_to(values, *_NO_LEMMAS)
        elif name == "feats" and not missing.all():
            missing &= is_blank(tags)
        if not np.all(missing | is_empty(values)):
            layers[name] = emptied(values, missing)
    return layers
