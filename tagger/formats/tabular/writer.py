"""Write a table with a token in each row, for a spreadsheet or a data frame."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from tagger.arrays import Ints
from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.documents import multiword_ranges
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.sources import BLOCK_BYTES
from tagger.corpus.splice import Column, Picked, choose, decimals, replace, take, weave
from tagger.formats.base import Piece, documents_of
from tagger.formats.cells import added_names, alternatives, free_names, probability_cells, tag_cells
from tagger.formats.tabular.sheets import csv_cell, csv_cells

_NUMBERS = {"sentence": int, "start": int, "end": int, "confidence": float}


class _Rows(NamedTuple):
    """A batch's rows, less what depends on the batches before it."""

    delimiter: str
    # The header, with what each column holds: str, int or float.
    types: dict[str, type]
    cells: Spans
    # Each word's written token, if any may differ from its words.
    tokens: Spans | None
    names: Spans
    continued: bool
    # Each document's count of sentences, and each sentence's of words.
    sentences: Ints
    words: Ints


def write_table(delimiter: str, guarded: bool, batch: CorpusBatch, tagging: Tagging) -> Piece:
    """`guarded` is as for `csv_cell`."""
    documents = documents_of(batch)
    spelled = partial(csv_cells, delimiter=delimiter, guarded=guarded)
    names = partial(tag_cells, tagging.names)
    cells: list[Column] = [spelled(batch.words), names(tagging.tags, csv_cell, delimiter, guarded)]
    cells += map(spelled, tagging.layers.values())
    header = ["doc", "sentence", "word", *added_names(tagging)]
    header[len(cells) + 2 : len(cells) + 2] = "start", "end"
    cells += ["", ""] if batch.offsets is None else map(decimals, batch.offsets.T)
    if tagging.confidence is not None:
        cells += probability_cells(tagging.confidence), choose(tagging.guessed, "known", "guessed")
    for tags, probabilities in alternatives(tagging):
        cells += names(tags, csv_cell, delimiter, guarded), probabilities
    types = {name: float if "probability" in name else _NUMBERS.get(name, str) for name in header}
    if fields := documents.fields:
        owners = np.repeat(documents.of_sentences(), np.diff(batch.bounds))
        types |= dict.fromkeys(free_names(fields.kept, {*header, "token"}), str)
        kept = (fields.column(name, len(documents.names)) for name in fields.kept)
        cells += [Picked(spelled(values), owners) for values in kept]
    tokens = None
    if documents.respelled:
        firsts, stops, inside = multiword_ranges(batch)
        forms = np.repeat(np.array([t.form for t in batch.multiwords], object), stops - firsts)
        tokens = spelled(replace(batch.words, inside, forms.tolist()))
    rows = _Rows(
        delimiter,
        types,
        weave(*(part for cell in cells for part in (delimiter, cell))),
        tokens,
        spelled(documents.names),
        documents.continued,
        np.diff(documents.bounds),
        np.diff(batch.bounds),
    )
    return Piece(b"", details=rows)


def join_table(pieces: Iterable[Piece]) -> Iterator[bytes]:
    pieces = iter(pieces)
    if first := next(pieces, None):
        types, blocks = _numbered(first, pieces)
        delimiter = first.details.delimiter
        yield f"{delimiter.join(csv_cell(name, delimiter) for name in types)}\n".encode()
        yield from blocks


def join_converted(convert: Callable[..., None], pieces: Iterable[Piece]) -> Iterator[bytes]:
    """`convert` makes a file of another kind from the rows, as `csv_to_excel` does."""
    from tempfile import TemporaryFile

    types: dict[str, type] = dict.fromkeys(("doc", "sentence", "word", "tag", "start", "end"), str)
    pieces = iter(pieces)
    types, blocks = _numbered(first, pieces) if (first := next(pieces, None)) else (types, iter(()))
    with TemporaryFile() as file:
        convert(file, blocks, types)
        file.seek(0)
        yield from iter(partial(file.read, BLOCK_BYTES), b"")


def _numbered(first: Piece, others: Iterable[Piece]) -> tuple[dict[str, type], Iterator[bytes]]:
    """The header, and the rows with their documents and sentences before them."""
    has_tokens = first.details.tokens is not None

    def blocks() -> Iterator[bytes]:
        # The document that the last batch ended in, and its sentences so far.
        name, count = "", 0
        for rows in (piece.details for piece in chain([first], others) if piece.details.names):
            names, before = rows.names, np.zeros(len(rows.names), np.int64)
            if name and (rows.continued or take(names, [0]).strings() == [name]):
                names, before[0] = replace(names, [0], [name]), count
            [name], count = take(names, [-1]).strings(), before[-1] + rows.sentences[-1]
            owners = np.repeat(np.arange(len(names)), rows.sentences)
            firsts = np.cumsum(rows.sentences) - rows.sentences
            numbers = np.arange(1, len(owners) + 1) + (before - firsts)[owners]
            keys = weave(Picked(names, owners), rows.delimiter, decimals(numbers))
            of_words = Picked(keys, np.repeat(np.arange(len(keys), dtype=np.int32), rows.words))
            token = [rows.delimiter, rows.tokens or ""] * has_tokens
            yield weave(of_words, rows.cells, *token, "\n").data

    return first.details.types | ({"token": str} if has_tokens else {}), blocks()
