"""Write CoNLL-U: by filling in the file that was read, or from nothing."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.documents import is_last, multiword_ranges, sentence_texts
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import (
    Column,
    choose,
    constant,
    decimals,
    edit,
    emptied,
    is_blank,
    respell,
    sparse,
    take,
    weave,
)
from tagger.corpus.tag_column import (
    CONLLU_COLUMNS,
    TagColumn,
    column_names,
    output_column,
    split_tag,
)
from tagger.errors import CorpusError
from tagger.formats.base import Piece, keep_apart
from tagger.formats.cells import (
    alternatives,
    check_cells,
    check_tags,
    layer_cells,
    probability_cells,
    refuse_words,
    tag_cells,
)
from tagger.formats.conllu.parser import ConlluParser
from tagger.formats.conllu_spacing import spacing
from tagger.formats.scan import field
from tagger.formats.suspects import badly_spaced


def write_conllu(batch: CorpusBatch, tagging: Tagging, column: TagColumn) -> Piece:
    if isinstance(batch.parser, ConlluParser) and batch.places is not None:
        name = batch.parser.name_of(column or output_column(None, tagging.names))
        return Piece(_fill(batch.parser, batch.places, tagging, name), passed_through=True)
    return Piece(_make(batch, tagging, output_column(column, tagging.names)))


def join_conllu(pieces: Iterable[Piece]) -> Iterator[bytes]:
    ids = count(1)
    return keep_apart(
        piece if piece.passed_through else piece._replace(data=_numbered(piece.data, ids))
        for piece in pieces
    )


def _part(tag: str, column: str | int, name: str) -> str:
    return split_tag(tag, column)[name]


def _annotations(tagging: Tagging, column: str | int) -> dict[str, Column]:
    """What goes in each of the columns that the tags and layers fill."""
    cells: dict[str, Column] = {**layer_cells(tagging, "\t\n\r")}
    for name in column_names(column):
        cells[name] = tag_cells(tagging.names, tagging.tags, _part, column, name)
    return cells


def _middle_cells(tag: str, column: str | int, names: tuple[str, ...]) -> str:
    parts = split_tag(tag, column)
    return "".join(f"\t{parts.get(name, '_')}" for name in names) + "\t"


def _middle_columns(tagging: Tagging, column: str | int) -> list[Column]:
    """From the tab after FORM to that before MISC. What lies between layers is woven as one."""
    layers = layer_cells(tagging, "\t\n\r")
    columns: list[Column] = []
    run: tuple[str, ...] = ()
    for name in CONLLU_COLUMNS[2:]:
        if name == "misc" or (name in layers and name not in column_names(column)):
            columns.append(tag_cells(tagging.names, tagging.tags, _middle_cells, column, run))
            columns += [layers[name]] if name in layers else []
            run = ()
        else:
            run += (name,)
    return columns


def _alternative(name: str, rank: int) -> str:
    escaped = name.replace("|", r"\p")
    return "" if name == "_" else f"|Alternative{rank}={escaped}:"


def _confidence_items(tagging: Tagging) -> list[Column]:
    assert tagging.confidence is not None
    items: list[Column] = [probability_cells(tagging.confidence)]
    items.append(choose(tagging.guessed, "", "|Guessed=Yes"))
    for rank, (tags, probabilities) in enumerate(alternatives(tagging), 1):
        items += [tag_cells(tagging.names, tags, _alternative, rank), probabilities]
    return items


def _without_confidence(misc: str) -> str:
    """Drop what an earlier tagging wrote."""
    ours = "Confidence", "Guessed", "Alternative"
    keys = [(item.partition("=")[0].rstrip("0123456789"), item) for item in misc.split("|")]
    return "|".join(item for key, item in keys if key not in ours)


def _fill(parser: ConlluParser, lines: Spans, tagging: Tagging, column: str) -> bytes:
    """The file with new tags and layers on these word lines, and any confidences."""
    check_tags(tagging, "conllu", "\t\n\r")
    cells = {name: [values] for name, values in _annotations(tagging, column).items()}
    if tagging.confidence is not None:
        kept = field(lines, parser.number("misc"))
        if b"Confidence=" in lines.data:
            kept = respell(kept, b"C", _without_confidence)
        blank = is_blank(kept)
        key = choose(blank, "|Confidence=", "Confidence=")
        cells["misc"] = [emptied(kept, blank), key, *_confidence_items(tagging)]
    if lacking := [name for name in cells if not parser.number(name)]:
        raise CorpusError(
            f"{parser.source}: has no {lacking[0].upper()} column to fill; add one, or use --to "
            "vertical or jsonl"
        )
    return edit([(field(lines, parser.number(n)), cells[n]) for n in parser.names if n in cells])


def _make(batch: CorpusBatch, tagging: Tagging, column: str | int) -> bytes:
    """Whole sentences, lacking only the `sent_id` that `_numbered` adds."""
    check_cells(batch, "conllu", b"\t\n\r")
    refuse_words(batch, np.flatnonzero(badly_spaced(batch.words)).astype(np.int32), "conllu")
    check_tags(tagging, "conllu", " \t\n\r")
    size = len(batch.words)
    lengths = np.diff(batch.bounds)
    ids = np.arange(1, size + 1, dtype=np.int32) - np.repeat(batch.bounds[:-1], lengths)
    items, picks, openings = spacing(batch)
    firsts, stops, inside = multiword_ranges(batch)
    range_lines = weave(
        decimals(ids[firsts]),
        constant("-", len(firsts)),
        decimals(ids[stops - 1]),
        constant("\t", len(firsts)),
        Spans.of([token.form for token in batch.multiwords]),
        choose(picks[stops - 1], *("\t_" * 7 + f"\t{item or '_'}\n" for item in items)),
    )
    texts = sentence_texts(batch)
    comments = weave(openings, constant("# text = ", len(texts)), texts, constant("\n", len(texts)))
    picks[inside] = 0
    misc: list[Column] = [choose(picks, *(item or "_" for item in items))]
    if tagging.confidence is not None:
        misc = [choose(picks, *(f"{item}|Confidence=".lstrip("|") for item in items))]
        misc += _confidence_items(tagging)
    filled = np.flatnonzero(lengths)
    data = weave(
        sparse(take(comments, filled), batch.bounds[filled], size),
        sparse(range_lines, firsts, size),
        decimals(ids),
        constant("\t", size),
        batch.words,
        *_middle_columns(tagging, column),
        *misc,
        choose(is_last(batch), "\n", "\n\n"),
    ).data
    # The format allows only composed characters.
    return data if _is_composed(data) else unicodedata.normalize("NFC", data.decode()).encode()


def _is_composed(data: bytes) -> bool:
    """Only what is not ASCII, and the letter before it, is checked, as that holds the GIL."""
    if data.isascii():
        return True
    codes = np.frombuffer(data, np.uint8)
    doubtful = codes >= 0x80
    doubtful[:-1] |= doubtful[1:]
    return unicodedata.is_normalized("NFC", codes[doubtful].tobytes().decode())


def _numbered(data: bytes, numbers: Iterator[int]) -> bytes:
    """Give each sentence from `_make` the next of `numbers` as its `sent_id`."""
    newlines = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    bounds = np.append(0, newlines[1:][np.diff(newlines) == 1] + 1).astype(np.int32)
    size = len(bounds) - 1
    ids = decimals(np.fromiter(numbers, np.int64, size))
    # It goes after any `newdoc` and `newpar`.
    codes, places = np.frombuffer(data, np.uint8), bounds[:-1].copy()
    for _ in range(2):
        marked = np.flatnonzero(codes[places + 2] == ord("n"))
        places[marked] = newlines[np.searchsorted(newlines, places[marked])] + 1
    openings, rest = Spans(data, bounds[:-1], places), Spans(data, places, bounds[1:])
    return weave(openings, constant("# sent_id = ", size), ids, constant("\n", size), rest).data
