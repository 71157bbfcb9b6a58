"""`vrt`: vertical text as the Corpus Workbench and Sketch Engine take it. It is well-formed XML."""

import dataclasses
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tagger.arrays import Flags, Longs
from tagger.corpus.batch import Batch, Spans, Tagging
from tagger.corpus.documents import (
    Documents,
    by_sentence,
    is_joined,
    is_last,
    multiword_ranges,
    paragraph_openings,
    token_edges,
)
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import (
    Column,
    choose,
    containing,
    emptied,
    grouped,
    respell,
    sparse,
    take,
    weave,
)
from tagger.corpus.word_table import WordTable
from tagger.errors import CorpusError
from tagger.formats.base import Piece, documents_of
from tagger.formats.cells import check_cells, escaped, matching, refuse_words
from tagger.formats.markup.nodes import (
    CLOSES,
    COMMENT,
    OPENS,
    TEXT,
    Node,
    escaped_value,
    sentence_step,
    start_tag,
)
from tagger.formats.markup.parser import Extract, identity
from tagger.formats.markup.vocabulary import BREAKING, Role
from tagger.formats.plain.vertical import added_cells, write_vertical

# The Corpus Workbench stops at a longer line.
MAX_LINE_BYTES = 65_534
# What is not tagged is written in lines of about this many characters.
_LINE_CHARACTERS = 2_000
# Bytes by which to find what needs escaping. The last begins U+FFFE and U+FFFF.
_SPECIAL = bytes(range(32)) + b'&<>"\xef'


class Nesting(NamedTuple):
    """How a piece fits with those around it."""

    # Whether it goes on inside the elements that the piece before left open.
    continued: bool
    # What closes the elements that it leaves open.
    closing: bytes = b""
    # Whether its source may hold several elements at the top.
    needs_root: bool = True
    # An element to put around its source, if the output has a root.
    wrapper: tuple[bytes, bytes] | None = None


def write_vrt(batch: CorpusBatch, tagging: Tagging) -> Piece:
    if batch.markup is not None:
        return _among_markup(batch, tagging, batch.markup)
    source = batch.lines_in("vertical")
    if source and re.search(rb"(?m)^</?(s|p|text|doc)[ >]", source[0].data):
        data = write_vertical(batch, tagging).data.removeprefix(BOM_UTF8)
        return Piece(data.removesuffix(b"\n") + b"\n", details=Nesting(False, needs_root=False))
    documents = documents_of(batch)
    endings = choose(is_last(batch) + 2 * is_joined(batch), "", "</s>\n", "<g/>\n", "</s>\n<g/>\n")
    opening = weave("<text", *_attributes(documents), ">\n")
    return in_documents(
        batch, documents, [*_token_lines(batch, tagging), endings], opening, "</text>\n"
    )


def check_characters(batch: Batch, to: str) -> None:
    """Refuse words with a character that XML cannot hold."""
    check_cells(batch, to, bytes(range(32)))
    if b"\xef\xbf" in batch.words.data:
        suspects = containing(batch.words, b"\xbf")
        refuse_words(batch, matching(batch.words, suspects, "[\ufffe\uffff]"), to)


def _token_lines(batch: CorpusBatch, tagging: Tagging) -> list[Column]:
    """The words of a multiword token stand in an element that has the token as it was written."""
    check_characters(batch, "vrt")
    size = len(batch.words)
    lines = [respell(batch.words, b"&<>", escaped), *added_cells(tagging, "\t", in_markup=True)]
    if not batch.multiwords:
        return [*lines, "\n"]
    firsts, stops, _ = multiword_ranges(batch)
    forms = respell(Spans.of([token.form for token in batch.multiwords]), _SPECIAL, escaped_value)
    openings = weave('<mwt form="', forms, '">\n')
    closes = np.zeros(size, np.bool_)
    closes[stops - 1] = True
    return [sparse(openings, firsts, size), *lines, choose(closes, "\n", "\n</mwt>\n")]


def in_documents(
    batch: Batch, documents: Documents, words: list[Column], openings: Spans, closing: str
) -> Piece:
    """Put <s>, <p> and each document's own tags around the words, which close their <s>."""
    opens = np.zeros(len(batch.words), np.int32)
    opens_paragraph = paragraph_openings(batch, documents) & ~documents.opening_sentences()
    opens[batch.bounds[:-1]] = 1 + opens_paragraph
    sentences = by_sentence(batch, choose(opens, "", "<s>\n", "</p>\n<p>\n<s>\n"), *words)
    numbers = np.arange(len(documents.names))
    began_earlier = (numbers == 0) & documents.continued
    ends_later = (numbers == len(numbers) - 1) & documents.unfinished
    has_paragraph = (np.diff(documents.bounds) > 0) | began_earlier | ends_later
    texts = weave(
        emptied(weave(openings, choose(has_paragraph, "", "<p>\n")), began_earlier),
        grouped(sentences, documents.bounds),
        emptied(weave(choose(has_paragraph, "", "</p>\n"), closing), ends_later),
    )
    left_open = f"</p>\n{closing}".encode() if documents.unfinished else b""
    return Piece(texts.data, details=Nesting(documents.continued, left_open, not documents.alone))


def _attributes(documents: Documents) -> list[Column]:
    """Each document's id, and its fields under names that CWB allows."""
    columns: list[Column] = [' id="', respell(documents.names, _SPECIAL, escaped_value), '"']
    if (fields := documents.fields) and len(fields.keys):
        names = {"id": 0}
        for name in fields.names:
            name = re.sub(r"^(?=\d|$)|[^a-z0-9_]", "_", name.lower())
            while name in names:
                name += f"_{len(names)}"
            names[name] = 0
        # The field that gave the document its name is not written twice.
        is_id = np.array([name.lower() == "id" for name in fields.names])[fields.keys]
        ids = WordTable.of(documents.names).number(fields.values) == fields.owners
        keys = choose(fields.keys, *(f' {name}="' for name in list(names)[1:]))
        written = weave(keys, respell(fields.values, _SPECIAL, escaped_value), '"')
        columns.append(fields.joined(len(documents.names), emptied(written, is_id & ids)))
    return columns


def _among_markup(batch: CorpusBatch, tagging: Tagging, extract: Extract) -> Piece:
    chunk, documents = batch.chunk, batch.documents
    assert chunk and documents and documents.positions is not None
    gaps = _between_words(batch, documents.positions, extract, chunk.title)
    data = weave(take(gaps, slice(-1)), *_token_lines(batch, tagging)).data
    data += gaps.data[gaps.starts[-1] :]
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    if np.diff(ends, prepend=-1).max(initial=0) > MAX_LINE_BYTES:
        raise CorpusError(
            f"{chunk.source}: a tag or a word is over {MAX_LINE_BYTES:,} bytes long, which the "
            "Corpus Workbench cannot read; shorten it, or use --to tei or conllu"
        )
    name, continued = f' id="{escaped_value(chunk.title)}"'.encode(), chunk.offset > 0
    if extract.marks_texts:
        wrapper = b"<file" + name + b">\n", b"</file>\n"
        return Piece(data, details=Nesting(continued, needs_root=False, wrapper=wrapper))
    opening = b"" if continued else b"<text" + name + b">\n"
    return Piece(opening + data, details=Nesting(continued, b"</text>\n", needs_root=False))


def join_texts(root: bytes, prolog: bytes, pieces: Iterable[Piece]) -> Iterator[bytes]:
    """XML has one root, so the element `root` goes around the texts if there may be several."""
    has_root, closing = None, b""
    for piece in pieces:
        nesting: Nesting = piece.details
        before = b"" if nesting.continued else closing
        if has_root is None:
            has_root = nesting.needs_root or piece.shares_output
            before = prolog + (b"<%b>\n" % root if has_root else b"")
        closing = nesting.closing
        if has_root and nesting.wrapper:
            opening, closing = nesting.wrapper
            before += b"" if nesting.continued else opening
        yield before + piece.data
    yield closing + (b"</%b>\n" % root if has_root else b"")


join_vrt = partial(join_texts, b"corpus", b"")


def _markup(extract: Extract, title: str) -> tuple[list[Node], list[str]]:
    """The tags, and their lines. A whole element that is not read counts as one comment."""
    tags, lines, skipped = [], [], []
    for node in extract.reading:
        element, kind = node.element, node.kind
        if element.role == Role.SKIPPED or kind == COMMENT:
            skipped.append(node)
            outer = element if kind == COMMENT else element.parent
            if kind not in (OPENS, TEXT) and outer and outer.role != Role.SKIPPED:
                tags.append(dataclasses.replace(node, kind=COMMENT))
                lines.append(_untagged(skipped))
                skipped = []
            continue
        tags.append(node)
        if kind == OPENS and element.facts is not None:
            name = identity(element.document) if element.document else title
            attributes = {"id": name} | element.facts | element.attributes
            lines.append(start_tag(element.name, attributes) + "\n")
        else:
            lines.append(node.written() + "\n")
    return tags, lines


def _untagged(nodes: list[Node]) -> str:
    """Lines that are no tokens, as they begin and end with markup: if need be, empty comments."""
    lines = [""]
    for node in nodes:
        cuts = range(0, len(node.text), _LINE_CHARACTERS)
        if node.kind == TEXT:
            pieces = [escaped_value(node.text[at : at + _LINE_CHARACTERS]) for at in cuts]
        elif len(cuts) > 1 and node.text.startswith("<!--"):
            pieces = [f"<!--{node.text[4:-3][at : at + _LINE_CHARACTERS]} -->" for at in cuts]
        else:
            pieces = [node.written()]
        for piece in pieces:
            if len(lines[-1]) > _LINE_CHARACTERS:
                lines[-1] += "<!---->" * (lines[-1][-1] != ">")
                lines.append("<!---->" * (piece[0] != "<"))
            lines[-1] += re.sub(r"[\r\n\t]", " ", piece)
    return "\n".join(lines) + "\n"


def _between_words(batch: Batch, positions: Longs, extract: Extract, title: str) -> Spans:
    """The lines of each gap: before each word, and after the last.

    An element that crosses a sentence's edge ends the <s> at its own edges too, so that all nests.
    """
    tags, lines = _markup(extract, title)
    size, indices = len(batch.words), np.arange(len(tags))
    places, kinds = np.array([[t.position for t in tags], [t.kind for t in tags]], np.int64)
    # A tag inside a token moves out, so as to enclose it.
    starts, ends = token_edges(batch, positions)
    before, after = np.searchsorted(ends, places, "right"), np.searchsorted(starts, places)
    gaps = np.maximum.accumulate(np.where(kinds == OPENS, before, after))
    edges = np.zeros(size + 1, np.bool_)
    edges[batch.bounds] = True
    openers, closers, outer = _sort_elements(tags, gaps.tolist(), edges)
    edges[gaps[outer]] = True
    # A gap has three slots: before any </s>, between it and an <s>, and after that.
    last_closer, first_opener = np.full(size + 1, -1), np.full(size + 1, len(tags))
    np.maximum.at(last_closer, gaps[closers], closers)
    np.minimum.at(first_opener, gaps[openers], openers)
    slots = 3 * gaps + (indices > last_closer[gaps]) + (indices >= first_opener[gaps])
    filled = grouped(Spans.of(lines), np.bincount(slots + 1, minlength=3 * size + 4).cumsum())
    changes = np.bincount(gaps, list(map(sentence_step, tags)), size + 1)
    unmarked = extract.sentence_depth + changes.cumsum()[:size] == 0
    return weave(
        take(filled, slice(0, None, 3)),
        choose(edges & np.append(False, unmarked), "", "</s>\n"),
        choose(np.append(False, is_joined(batch)), "", "<g/>\n"),
        take(filled, slice(1, None, 3)),
        choose(edges & np.append(unmarked, False), "", "<s>\n"),
        take(filled, slice(2, None, 3)),
    )


def _sort_elements(tags: list[Node], gaps: list[int], edges: Flags) -> tuple[list[int], ...]:
    """The opening and closing tags of elements inside a sentence; and the tags that hold any."""
    sentence_of, is_edge = edges.cumsum().tolist(), edges.tolist()
    openers, closers, outer, open_tags, last_break = [], [], [], [], -1
    for index, tag in enumerate(tags):
        if tag.kind == OPENS:
            open_tags.append(index)
        elif tag.kind == CLOSES and not open_tags:
            outer.append(index)
        elif tag.kind == CLOSES and (first := gaps[opener := open_tags.pop()]) < gaps[index]:
            is_whole = is_edge[first] and is_edge[gaps[index]]
            if (
                is_whole
                or last_break > opener
                or sentence_of[first] != sentence_of[gaps[index] - 1]
            ):
                outer += opener, index
            else:
                openers.append(opener)
                closers.append(index)
        if tag.element.role in BREAKING and tag.kind != COMMENT:
            last_break = index
    return openers, closers, outer + open_tags
