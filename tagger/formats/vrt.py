"""`vrt`: vertical text as the Corpus Workbench and Sketch Engine take it. It is well-formed XML."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.documents import (
    Documents,
    by_sentence,
    is_last,
    multiword_ranges,
    paragraph_openings,
)
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import Column, choose, constant, respell, sparse, take, weave
from tagger.corpus.tag_column import TagColumn
from tagger.formats.base import Format, Piece
from tagger.formats.cells import check_cells
from tagger.formats.documents import DocumentParser, documents_of
from tagger.formats.markup import SPECIAL_IN_VALUES, attribute, escaped, escaped_value, place_markup
from tagger.formats.vertical import VERTICAL, VerticalParser, added_cells, open_vertical
from tagger.formats.xml import XmlParser


class _Nesting(NamedTuple):
    """How a piece fits with those around it."""

    # Whether it goes on inside the elements that the piece before left open.
    continued: bool
    # What closes the elements that it leaves open.
    closing: bytes = b""
    # Whether its source may hold several elements at the top.
    needs_root: bool = True
    # An element to put around its source, if the output has a root.
    wrapper: tuple[bytes, bytes] | None = None


def _write(batch: CorpusBatch, tagging: Tagging, column: TagColumn) -> Piece:
    parser, chunk = batch.parser, batch.chunk
    if isinstance(parser, XmlParser):
        return _among_markup(batch, tagging, parser)
    if (
        chunk
        and isinstance(parser, VerticalParser)
        and re.search(rb"(?m)^</?(s|p|text|doc)[ >]", chunk.data)
    ):
        assert VERTICAL.write is not None
        data = VERTICAL.write(batch, tagging, column).data.removeprefix(b"\xef\xbb\xbf")
        return Piece(
            data if data.endswith(b"\n") else data + b"\n",
            details=_Nesting(False, needs_root=False),
        )
    return _in_documents(batch, tagging, documents_of(batch))


def _token_lines(batch: CorpusBatch, tagging: Tagging) -> list[Column]:
    """The words of a multiword token stand in an element that has the token as it was written."""
    check_cells(batch, "vrt", bytes(range(32)))
    size = len(batch.words)
    lines = [respell(batch.words, b"&<>", escaped), *added_cells(tagging, "\t", in_markup=True)]
    if not batch.multiwords:
        return [*lines, constant("\n", size)]
    firsts, stops, _ = multiword_ranges(batch)
    forms = respell(
        Spans.of([token.form for token in batch.multiwords]), SPECIAL_IN_VALUES, escaped_value
    )
    openings = weave(constant('<mwt form="', len(forms)), forms, constant('">\n', len(forms)))
    closes = np.zeros(size, np.bool_)
    closes[stops - 1] = True
    return [sparse(openings, firsts, size), *lines, choose(closes, "\n", "\n</mwt>\n")]


def _glue(batch: CorpusBatch) -> np.ndarray:
    return np.zeros(len(batch.words), np.bool_) if batch.joined is None else batch.joined


def _in_documents(batch: CorpusBatch, tagging: Tagging, documents: Documents) -> Piece:
    last = is_last(batch)
    openings = np.zeros(len(batch.words), np.int32)
    openings[batch.bounds[:-1]] = 1 + (
        paragraph_openings(batch, documents) & ~documents.opening_sentences()
    )
    sentences = by_sentence(
        batch,
        choose(openings, "", "<s>\n", "</p>\n<p>\n<s>\n"),
        *_token_lines(batch, tagging),
        choose(last + 2 * _glue(batch), "", "</s>\n", "<g/>\n", "</s>\n<g/>\n"),
    )
    edges = np.append(sentences.starts, np.int32(len(sentences.data)))[documents.bounds]
    has_paragraph = np.diff(documents.bounds) > 0
    has_paragraph[:1] |= documents.continued
    has_paragraph[-1:] |= documents.unfinished
    closings = has_paragraph.astype(np.int32)
    if documents.unfinished:
        closings[-1] = 2
    tags = weave(*_text_tags(batch, documents), choose(has_paragraph, ">\n", ">\n<p>\n"))
    if documents.continued:
        tags = Spans(tags.data, np.append(tags.ends[:1], tags.starts[1:]), tags.ends)
    texts = weave(
        tags,
        Spans(sentences.data, edges[:-1], edges[1:]),
        choose(closings, "</text>\n", "</p>\n</text>\n", ""),
    )
    parser = batch.parser
    several = parser is not None and (
        isinstance(parser, DocumentParser | VerticalParser) or parser.has_ud_columns
    )
    closing = b"</p>\n</text>\n" * documents.unfinished
    return Piece(texts.data, details=_Nesting(documents.continued, closing, several))


def _text_tags(batch: CorpusBatch, documents: Documents) -> list[Column]:
    """`<text id="..."`, with a row's other cells as attributes under names that CWB allows."""
    attributes = {"id": documents.names}
    if batch.chunk and isinstance(batch.parser, DocumentParser):
        for name, values in batch.parser.metadata(batch.chunk).items():
            plain = re.sub(r"^(?=\d|$)|[^a-z0-9_]", "_", name.lower())
            while plain != "id" and plain in attributes:
                plain += "_"
            attributes.setdefault(plain, values)
    size = len(documents.names)
    columns: list[Column] = [constant("<text", size)]
    for name, values in attributes.items():
        value = respell(values, SPECIAL_IN_VALUES, escaped_value)
        columns += [constant(f' {name}="', size), value, constant('"', size)]
    return columns


def _among_markup(batch: CorpusBatch, tagging: Tagging, parser: XmlParser) -> Piece:
    chunk, documents, extract = batch.chunk, batch.documents, parser.extract
    assert chunk and extract and documents and documents.positions is not None
    placed = place_markup(batch, documents.positions, extract.markup, extract.sentence_depth)
    gaps = weave(
        placed.closing,
        choose(placed.ends_sentence, "", "</s>\n"),
        choose(np.append(False, _glue(batch)), "", "<g/>\n"),
        placed.between,
        choose(placed.starts_sentence, "", "<s>\n"),
        placed.opening,
    )
    data = (
        weave(take(gaps, slice(-1)), *_token_lines(batch, tagging)).data
        + gaps.data[gaps.starts[-1] :]
    )
    name, continued = attribute("id", chunk.title).encode(), chunk.offset > 0
    if parser.marks_texts:
        wrapper = b"<file" + name + b">\n", b"</file>\n"
        return Piece(data, details=_Nesting(continued, needs_root=False, wrapper=wrapper))
    opening = b"" if continued else b"<text" + name + b">\n"
    return Piece(opening + data, details=_Nesting(continued, b"</text>\n", needs_root=False))


def _join(pieces: Iterable[Piece]) -> Iterator[bytes]:
    """XML has one root, so a <corpus> goes around the texts if there may be several."""
    has_root, closing = None, b""
    for piece in pieces:
        nesting: _Nesting = piece.details
        before = b"" if nesting.continued else closing
        if has_root is None:
            has_root = nesting.needs_root or piece.shares_output
            before = b"<corpus>\n" * has_root
        closing = nesting.closing
        if has_root and nesting.wrapper:
            before, closing = (
                before + nesting.wrapper[0] * (not nesting.continued),
                nesting.wrapper[1],
            )
        yield before + piece.data
    yield closing + b"</corpus>\n" * bool(has_root)


VRT = Format(
    "vrt", ("vrt",), open_vertical, None, _write, _join, has_room=True, names_vertical=True
)
