"""Which column of a corpus holds the tag."""

from collections.abc import Sequence

from tagger.corpus.tagsets import UPOS
from tagger.errors import CorpusError

COLUMNS = ("upos", "xpos", "upos+feats")
# One of COLUMNS, a number from 1, or None for the format's usual column.
TagColumn = str | int | None


def check_column(column: TagColumn) -> TagColumn:
    """Return the column as a lower-case name or a number."""
    if column is None:
        return None
    name = str(column).lower()
    if name in COLUMNS:
        return name
    if name.isdecimal() and 2 <= int(name) < 10_000:
        return int(name)
    raise CorpusError(
        f"unknown tag column {column!r}; choose {', '.join(COLUMNS)} or a number from 2 up"
    )


def conllu_column(column: TagColumn) -> str | int:
    """A CoNLL-U column, by its name if it has one."""
    column = check_column(column) or "upos"
    if isinstance(column, int) and not 3 <= column <= 9:
        raise CorpusError(f"CoNLL-U has no tags in column {column}; choose upos, xpos or 3 to 9")
    return {4: "upos", 5: "xpos"}.get(column, column) if isinstance(column, int) else column


def output_column(column: TagColumn, names: Sequence[str]) -> str | int:
    """The column for a model's tags. Without one, only universal tags may go in UPOS."""
    return conllu_column(column or ("upos" if UPOS.issuperset(names) else "xpos"))
