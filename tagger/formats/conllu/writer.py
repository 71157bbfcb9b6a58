"""Write CoNLL-U: by filling in the file that was read, or from nothing."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import count

import numpy as np

from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.documents import (
    is_joined,
    is_last,
    multiword_ranges,
    paragraph_openings,
    sentence_texts,
    white_space,
)
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import (
    Column,
    choose,
    containing,
    decimals,
    distinct,
    edit,
    emptied,
    first_bytes,
    is_blank,
    is_empty,
    respell,
    sparse,
    take,
    weave,
)
from tagger.corpus.tag_column import (
    CONLLU_COLUMNS,
    column_names,
    output_column,
    split_tag,
)
from tagger.errors import CorpusError
from tagger.formats.base import Piece, column_named, keep_apart
from tagger.formats.cells import (
    alternatives,
    check_cells,
    check_tags,
    layer_cells,
    matching,
    probability_cells,
    refuse_words,
    tag_cells,
)
from tagger.formats.conllu.parser import tag_column_name
from tagger.formats.scan import field

_WHITE_SPACE = "".join(filter(str.isspace, map(chr, range(0x3001))))
_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n"}


def write_conllu(batch: CorpusBatch, tagging: Tagging) -> Piece:
    if batch.chunk and (source := batch.lines_in("conllu")):
        column = batch.column or output_column(None, tagging.names)
        return Piece(_fill(source[0], source[1].names, tagging, column, batch.chunk.source), True)
    return Piece(_make(batch, tagging, output_column(batch.column, tagging.names)))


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


def _middle_columns(tagging: Tagging, column: str | int) -> list[Column]:
    """From the tab after FORM to that before MISC. A run of empty columns is woven as one."""
    cells, between = _annotations(tagging, column), "\t"
    columns: list[Column] = []
    for name in CONLLU_COLUMNS[2:-1]:
        if name in cells:
            columns, between = [*columns, between, cells[name]], "\t"
        else:
            between += "_\t"
    return [*columns, between]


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


def _fill(
    lines: Spans, names: tuple[str, ...], tagging: Tagging, column: str | int, source: str
) -> bytes:
    """The file with new tags and layers on these word lines, and any confidences."""
    check_tags(tagging, "conllu", "\t\n\r")
    column = tag_column_name(names, column, source)
    cells = {name: [values] for name, values in _annotations(tagging, column).items()}
    if tagging.confidence is not None:
        kept = field(lines, column_named(names, "misc"))
        if b"Confidence=" in lines.data:
            kept = respell(kept, b"C", _without_confidence)
        blank = is_blank(kept)
        key = choose(blank, "|Confidence=", "Confidence=")
        cells["misc"] = [emptied(kept, blank), key, *_confidence_items(tagging)]
    if lacking := [name for name in cells if name not in names]:
        raise CorpusError(
            f"{source}: has no {lacking[0].upper()} column to fill; add one, or use --to "
            "vertical or jsonl"
        )
    return edit([(field(lines, at), cells[n]) for at, n in enumerate(names, 1) if n in cells])


def _check_words(batch: CorpusBatch) -> None:
    """The format forbids white space at a word's edge, or twice in a row."""
    check_cells(batch, "conllu", b"\t\n\r")
    text = weave(batch.words).data.decode(errors="replace")
    last_bytes = bytes(space.encode()[-1] for space in _WHITE_SPACE if space in text)
    suspects = containing(batch.words, last_bytes)
    refuse_words(batch, matching(batch.words, suspects, r"^\s|\s\s|\s$"), "conllu")


def _make(batch: CorpusBatch, tagging: Tagging, column: str | int) -> bytes:
    """Whole sentences, lacking only the `sent_id` that `_numbered` adds."""
    _check_words(batch)
    check_tags(tagging, "conllu", " \t\n\r")
    size = len(batch.words)
    lengths = np.diff(batch.bounds)
    ids = np.arange(1, size + 1, dtype=np.int32) - np.repeat(batch.bounds[:-1], lengths)
    items, picks, openings = _spacing(batch)
    firsts, stops, inside = multiword_ranges(batch)
    range_lines = weave(
        decimals(ids[firsts]),
        "-",
        decimals(ids[stops - 1]),
        "\t",
        Spans.of([token.form for token in batch.multiwords]),
        choose(picks[stops - 1], *("\t_" * 7 + f"\t{item or '_'}\n" for item in items)),
    )
    texts = sentence_texts(batch)
    comments = weave(openings, "# text = ", texts, "\n")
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
        "\t",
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
    first, *sentences = (b"\n" + data).split(b"\n# text = ")
    numbered = [b"\n# sent_id = %d\n# text = %b" % (next(numbers), rest) for rest in sentences]
    return b"".join([first, *numbered])[1:]


def _item(key: str, space: str) -> str:
    return f"{key}=" + "".join(_ESCAPES.get(c) or f"\\u{ord(c):04X}" for c in space)


def _spacing(batch: CorpusBatch) -> tuple[list[str], np.ndarray, Spans]:
    """The different spacings as items of MISC, each word's, and each sentence's opening comments.

    A multiword token's spacing is that of its last word. The first spacing is one plain space.
    """
    sentences, documents = len(batch.bounds) - 1, batch.documents
    items = ["", "SpaceAfter=No"]
    picks = is_joined(batch).astype(np.int32)
    if documents is None:
        return items, picks, Spans(b"", *np.zeros((2, sentences), np.int32))
    after = None
    if documents.texts is not None:
        before, after = white_space(batch, documents)
        lengths = after.ends - after.starts
        unusual = np.flatnonzero(lengths > (first_bytes(after) == ord(" ")))
        kinds, numbers = distinct(take(after, unusual))
        picks[unusual] = len(items) + numbers
        items += [_item("SpacesAfter", kind) for kind in kinds]
        last_words = {token.first: token.stop - 1 for token in batch.multiwords}
        indented = np.flatnonzero(~is_empty(before))
        for document, space in zip(indented, take(before, indented).strings(), strict=True):
            if space := space.removeprefix("\ufeff"):
                word = batch.bounds[documents.bounds[document]]
                word = last_words.get(word, word)
                items.append(f"{items[picks[word]]}|{_item('SpacesBefore', space)}".lstrip("|"))
                picks[word] = len(items) - 1
    opening = np.flatnonzero(documents.opening_sentences()).astype(np.int32)
    names = take(documents.names, documents.of_sentences()[opening])
    names = respell(names, bytes(range(32)), lambda name: re.sub(r"[\0- ]+", " ", name).strip())
    newdoc = weave("# newdoc id = ", names, "\n")
    newpar = choose(paragraph_openings(batch, documents, after), "", "# newpar\n")
    return items, picks, weave(sparse(newdoc, opening, sentences), newpar)
