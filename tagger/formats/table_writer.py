"""Write a table with a token in each row, for a spreadsheet or a data frame."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.documents import multiword_ranges
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import (
    Column,
    Picked,
    choose,
    constant,
    decimals,
    replace,
    take,
    weave,
)
from tagger.corpus.tag_column import TagColumn
from tagger.formats.base import Piece
from tagger.formats.cells import alternatives, probability_cells, tag_cells
from tagger.formats.documents import documents_of
from tagger.formats.tabular.sheets import csv_cell as _cell
from tagger.formats.tabular.sheets import csv_cells as _cells
from tagger.formats.vertical import added_names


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


def _tag_cell(name: str, delimiter: str) -> str:
    return delimiter + _cell(name, delimiter)


def write_table(batch: CorpusBatch, tagging: Tagging, column: TagColumn, delimiter: str) -> Piece:
    size, documents = len(batch.words), documents_of(batch)
    between = constant(delimiter, size)
    cells: list[Column] = [between, _cells(batch.words, delimiter)]
    cells.append(tag_cells(tagging.names, tagging.tags, _tag_cell, delimiter))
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
            tag_cells(tagging.names, tags, _tag_cell, delimiter),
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
