"""Write tagged batches in any format.

Batches are rendered apart, perhaps in parallel, as pieces. `join_pieces` then does the little
that depends on order, so that the output is the same wherever the input was cut.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from tagger.corpus.batch import Batch, Spans, Tagging
from tagger.corpus.columns import (
    alternatives,
    between,
    check_cells,
    check_row_words,
    check_tags,
    constant,
    is_last,
    probability_column,
    refuse_words,
    sentence_texts,
    tag_column,
)
from tagger.corpus.formats import check_format
from tagger.corpus.parsing import ENTITY, INVISIBLE_SPACE, SPACED_NUMBER, may_hide_spaces
from tagger.corpus.splice import Column, choose, containing, edit, respell, take, weave
from tagger.corpus.tag_column import TagColumn, output_column
from tagger.errors import CorpusError
from tagger.formats.conllu import fill_conllu, make_conllu, number_sentences

_SPACES = " \t\n\r\v\f"


class Piece(NamedTuple):
    """The output for one batch."""

    data: bytes
    format: str
    # Whether it is the input with tags added, rather than written afresh.
    passed_through: bool = False
    opens_source: bool = False


def default_output(format: str, confidence: bool = False) -> str:
    """The output format for an input format. `slash` has no room for confidences."""
    if format in ("conllu", "vertical"):
        return format
    return "vertical" if confidence else "slash"


def render(
    batch: Batch, tagging: Tagging, to: str | None = None, column: TagColumn = None
) -> bytes:
    """One batch as a whole file. The arguments are those of `render_piece`."""
    return b"".join(join_pieces([render_piece(batch, tagging, to, column)]))


def render_piece(
    batch: Batch, tagging: Tagging, to: str | None = None, column: TagColumn = None
) -> Piece:
    """Write a batch in the format `to`. `column` is the CoNLL-U column that takes the tags."""
    chunk, lines = getattr(batch, "chunk", None), getattr(batch, "places", None)
    source_format = chunk.format if chunk else "tokens"
    confident = tagging.confidence is not None
    to = check_format(to or default_output(source_format, confident))
    if confident and to in ("slash", "tokens", "text"):
        raise CorpusError(f"{to} has no room for confidences; use --to vertical, conllu or jsonl")
    if chunk and lines is not None and to == source_format and to in ("conllu", "vertical"):
        if to == "conllu":
            data = fill_conllu(lines, tagging, output_column(column, tagging.names))
        else:
            line_ends = Spans(lines.data, lines.ends, lines.ends)
            data = edit([(line_ends, _vertical_cells(tagging, chunk.layout.separator))])
        return Piece(data, to, passed_through=True, opens_source=chunk.offset == 0)
    match to:
        case "slash":
            data = _make_slash(batch, tagging)
        case "vertical":
            data = _make_vertical(batch, tagging)
        case "conllu":
            data = make_conllu(batch, tagging, output_column(column, tagging.names))
        case "jsonl":
            from tagger.formats.write_jsonl import make_jsonl

            data = make_jsonl(batch, tagging)
        case "tokens":
            _check_spaceless(batch, to)
            data = weave(batch.words, choose(is_last(batch), " ", "\n")).data
        case _:
            check_cells(batch, to, b"\n\r")
            texts = sentence_texts(batch)
            data = weave(texts, constant("\n", len(texts))).data
    return Piece(data, to)


def join_pieces(pieces: Iterable[Piece]) -> Iterator[bytes]:
    """Yield the bytes of each piece in turn, numbering sentences and keeping files apart."""
    sentence_ids = count(1)
    tail = b""
    # What the file that is being passed through lacks at its end, so far.
    closing = b""
    for piece in pieces:
        data = piece.data
        if piece.format == "conllu" and not piece.passed_through:
            data = number_sentences(data, sentence_ids)
        if tail and (piece.opens_source or not piece.passed_through):
            data = closing + data.removeprefix(BOM_UTF8)
        if data:
            tail = (tail + data[-64:])[-64:]
            closing = _closing(tail) if piece.passed_through else b""
            yield data


def _closing(tail: bytes) -> bytes:
    """The line ends that stop a file's last sentence from running into the next file."""
    newline = b"\r\n" if b"\r\n" in tail else b"\n"
    wanted = 1 if re.search(rb"</\w+>\s*$", tail) else 2
    return newline * (wanted - tail[len(tail.rstrip()) :].count(b"\n"))


def _check_spaceless(batch: Batch, to: str) -> None:
    chunk = getattr(batch, "chunk", None)
    if chunk and chunk.format in ("tokens", "slash"):
        return
    # Packed, the words are free of the spaces between them, and one search clears them all.
    packed = weave(batch.words)
    if any(space in packed.data for space in _SPACES.encode()) or 0 in packed.ends - packed.starts:
        check_cells(batch, to, _SPACES.replace(" ", "").encode())
        rows = containing(packed, b" ")
        if chunk and chunk.format == "text" and to == "slash":
            # The default output must take the numbers that our own tokeniser makes.
            words = take(packed, rows).strings()
            rows = rows[[not re.fullmatch(SPACED_NUMBER, word.encode()) for word in words]]
        refuse_words(batch, rows, to)
    if may_hide_spaces(packed.data):
        rows = containing(packed, b"\xa0\xef")
        words = take(packed, rows).strings()
        refuse_words(batch, rows[[bool(re.search(INVISIBLE_SPACE, w.encode())) for w in words]], to)


def _make_slash(batch: Batch, tagging: Tagging) -> bytes:
    _check_spaceless(batch, "slash")
    check_tags(tagging, "slash", _SPACES + "/")
    words = weave(batch.words, tag_column(tagging.names, tagging.tags, between, "/", " "))
    data = bytearray(words.data)
    np.frombuffer(data, np.uint8)[words.ends[batch.bounds[batch.bounds > 0] - 1] - 1] = ord("\n")
    return bytes(data)


def _vertical_cells(tagging: Tagging, separator: str) -> list[Column]:
    check_tags(tagging, "vertical", "\t\n\r" + separator)
    cells: list[Column] = [tag_column(tagging.names, tagging.tags, between, separator)]
    if tagging.confidence is not None:
        cells += [
            constant(separator, len(tagging.tags)),
            probability_column(tagging.confidence),
            choose(tagging.guessed, f"{separator}known", f"{separator}guessed"),
        ]
    for tags, probabilities in alternatives(tagging):
        names = tag_column(tagging.names, tags, between, separator, separator)
        cells += [names, probabilities, choose(tags < 0, "", "_")]
    return cells


def _make_vertical(batch: Batch, tagging: Tagging) -> bytes:
    check_row_words(batch, "vertical")
    words = respell(batch.words, b"&", lambda word: re.sub(ENTITY, r"&amp;\1;", word))
    return weave(words, *_vertical_cells(tagging, "\t"), choose(is_last(batch), "\n", "\n\n")).data
