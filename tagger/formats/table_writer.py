"""Write a table with a token in each row, for a spreadsheet or a data frame."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.columns import constant, multiword_ranges
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import (
    Column,
    Picked,
    choose,
    containing,
    decimals,
    distinct,
    first_bytes,
    replace,
    take,
    weave,
)
from tagger.corpus.tag_column import TagColumn
from tagger.formats.cells import alternatives, probability_cells, tag_cells
from tagger.formats.documents import documents_of
from tagger.formats.format import Piece
from tagger.formats.vertical import added_names

# What a spreadsheet may run, past any apostrophes. A lone hyphen and a negative number it will not.
_FORMULA = re.compile(r"'*([=+@\t\r]|-(?!(\d+([.,]\d+)?)?\Z))")
_MAY_OPEN_FORMULA = np.isin(np.arange(256), tuple(b"'=+@\t\r-"))


class _Rows(NamedTuple):
    """A batch's rows, less what depends on the batches before it."""

    delimiter: str
    header: list[str]
    cells: Spans
    # Each word's written token, if any may differ from its words.
    tokens: Spans | None
    names: Spans
    continued: bool
    # Each document's count of sentences, and each sentence's of words.
    sentences: Ints
    words: Ints


def _cell(value: str, delimiter: str, before: str = "") -> str:
    if _FORMULA.match(value):
        value = "'" + value
    if any(special in value for special in (delimiter, '"', "\n", "\r")):
        value = '"' + value.replace('"', '""') + '"'
    return before + value


def _cells(values: Spans, delimiter: str) -> Spans:
    suspect = _MAY_OPEN_FORMULA[first_bytes(values)]
    suspect[containing(values, f'{delimiter}"\n\r'.encode())] = True
    rows = np.flatnonzero(suspect)
    kinds, numbers = distinct(take(values, rows))
    spelled = Spans.of([_cell(kind, delimiter) for kind in kinds])
    starts, ends = values.starts.copy(), values.ends.copy()
    starts[rows] = spelled.starts[numbers] + len(values.data)
    ends[rows] = spelled.ends[numbers] + len(values.data)
    return Spans(values.data + spelled.data, starts, ends)


def unguarded(cells: Spans) -> Spans:
    """Take off the apostrophes that kept cells from being formulas."""
    rows = np.flatnonzero((first_bytes(cells) == ord("'")) & (cells.ends > cells.starts + 1))
    values = take(cells, rows).strings()
    return replace(cells, rows, [value[1:] if _FORMULA.match(value) else value for value in values])


def write_table(batch: CorpusBatch, tagging: Tagging, column: TagColumn, delimiter: str) -> Piece:
    size, documents = len(batch.words), documents_of(batch)
    between = constant(delimiter, size)
    cells: list[Column] = [between, _cells(batch.words, delimiter)]
    cells.append(tag_cells(tagging.names, tagging.tags, _cell, delimiter, delimiter))
    for values in tagging.layers.values():
        cells += [between, _cells(values, delimiter)]
    if batch.offsets is None:
        cells += [between, between]
    else:
        cells += [between, decimals(batch.offsets[:, 0]), between, decimals(batch.offsets[:, 1])]
    if tagging.confidence is not None:
        status = choose(tagging.guessed, f"{delimiter}known", f"{delimiter}guessed")
        cells += [between, probability_cells(tagging.confidence), status]
    for tags, probabilities in alternatives(tagging):
        cells += [
            tag_cells(tagging.names, tags, _cell, delimiter, delimiter),
            between,
            probabilities,
        ]
    header = ["doc", "sentence", "word", *added_names(tagging)]
    header[4 + len(tagging.layers) : 4 + len(tagging.layers)] = ["start", "end"]
    tokens = None
    if documents.respelled:
        firsts, stops, inside = multiword_ranges(batch)
        forms = np.repeat(
            np.array([token.form for token in batch.multiwords], object), stops - firsts
        )
        tokens = _cells(replace(batch.words, inside, forms.tolist()), delimiter)
    rows = _Rows(
        delimiter,
        header,
        weave(*cells),
        tokens,
        _cells(documents.names, delimiter),
        documents.continued,
        np.diff(documents.bounds),
        np.diff(batch.bounds),
    )
    return Piece(b"", details=rows)


def join_table(pieces: Iterable[Piece]) -> Iterator[bytes]:
    """Put the header first, and each row's document and sentence before it."""
    has_tokens = None
    # The document that the last batch ended in, and its sentences so far.
    name, count = "", 0
    for piece in pieces:
        rows: _Rows = piece.details
        if has_tokens is None:
            has_tokens = rows.tokens is not None
            yield (rows.delimiter.join(rows.header + ["token"] * has_tokens) + "\n").encode()
        if not len(rows.names):
            continue
        names, before = rows.names, np.zeros(len(rows.names), np.int64)
        if rows.continued and name:
            names, before[0] = replace(names, [0], [name]), count
        [name], count = take(names, [-1]).strings(), before[-1] + rows.sentences[-1]
        owners = np.repeat(np.arange(len(names)), rows.sentences)
        firsts = np.cumsum(rows.sentences) - rows.sentences
        numbers = np.arange(1, len(owners) + 1) + (before - firsts)[owners]
        keys = weave(
            Picked(names, owners), constant(rows.delimiter, len(owners)), decimals(numbers)
        )
        size = len(rows.cells)
        columns: list[Column] = [
            Picked(keys, np.repeat(np.arange(len(keys), dtype=np.int32), rows.words)),
            rows.cells,
        ]
        if has_tokens:
            columns += [constant(rows.delimiter, size), rows.tokens or constant("", size)]
        yield weave(*columns, constant("\n", size)).data
