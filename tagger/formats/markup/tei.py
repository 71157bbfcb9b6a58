"""Write TEI: the XML that was read with <s>, <w> and <pc> added, or else a new document."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, groupby, pairwise

import numpy as np

from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.documents import is_last, written_tokens
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import choose, emptied, is_blank, take
from tagger.formats.base import Piece, documents_of
from tagger.formats.cells import escaped, probability_cells
from tagger.formats.markup.nodes import (
    CLOSES,
    EMPTY,
    OPENS,
    TEXT,
    Element,
    escaped_value,
    sentence_step,
    start_tag,
)
from tagger.formats.markup.parser import ATTRIBUTES, Extract
from tagger.formats.markup.vocabulary import NO_OWN_TEXT, Role
from tagger.formats.markup.vrt import Nesting, check_characters, in_documents, join_texts

Range = tuple[int, int]
Row = dict[str, str]

_OPENING = (
    '<TEI xmlns="http://www.tei-c.org/ns/1.0">\n<teiHeader><fileDesc>'
    "<titleStmt><title>{}</title></titleStmt><publicationStmt><p/></publicationStmt>"
    "<sourceDesc><p/></sourceDesc></fileDesc></teiHeader>\n<text><body>\n"
)
_CLOSING = "</body></text>\n</TEI>\n"


class _Editor:
    """Adds elements to nodes. Places count a text's characters, and one for any other node."""

    def __init__(self, extract: Extract) -> None:
        self._nodes = nodes = extract.nodes
        self.starts = [0, *accumulate(len(n.text) if n.kind == TEXT else 1 for n in nodes)]
        # The new attributes of the file's own elements.
        self.updates: dict[Element, dict[str, str]] = {}
        self._tags: list[tuple[int, int, str]] = []
        self._opening = {node.element: node.index for node in nodes if node.kind == OPENS}
        self._closing = {node.element: node.index for node in nodes if node.kind == CLOSES}
        self._depths = list(accumulate(map(sentence_step, nodes), initial=extract.sentence_depth))

    def _node_at(self, place: int) -> int:
        return bisect_right(self.starts, place) - 1

    def is_in_sentence(self, place: int) -> bool:
        return self._depths[self._node_at(place)] > 0

    def around(self, first: Element, last: Element, inner: Range) -> Range:
        """From where one element opens to where another closes."""
        if first not in self._opening or last not in self._closing:
            return inner
        return self.starts[self._opening[first]], self.starts[self._closing[last] + 1]

    def wrap(self, name: str, attributes: Row, extent: Range, inside: str = "") -> Range:
        """Put an element around a range, in parts if it would not nest; and return its extent."""
        first, last = self._node_at(extent[0]), self._node_at(extent[1] - 1)
        parts = [extent] if first == last else self._parts(*self._grown(*extent, first, last))
        # Where tags meet, those that close come first, and a sentence's lie outside a word's.
        rank = 1 if name == "s" else 2
        name = "".join(self._nodes[first].element.name.rpartition(":")[:2]) + name
        for number, (start, end) in enumerate(parts, 1):
            if len(parts) > 1:
                part = "I" if number == 1 else "F" if number == len(parts) else "M"
                attributes = attributes | {"part": part}
            self._tags.append((start, rank, start_tag(name, attributes)))
            self._tags.append((end, -rank, f"{inside * (number == 1)}</{name}>"))
        return parts[0][0], parts[-1][1]

    def _grown(self, start: int, end: int, first: int, last: int) -> tuple[int, int, int, int]:
        """A range and its outer nodes, with the tags at its edges whose partners lie inside it."""
        elements = [n.element for n in self._nodes[first : last + 1] if n.kind in (OPENS, CLOSES)]
        for opening in (self._opening.get(element, first) for element in elements):
            if opening < first and start == self.starts[first] and self._adjoins(opening, first):
                first, start = opening, self.starts[opening]
        for closing in (self._closing.get(element, last) for element in reversed(elements)):
            if closing > last and end == self.starts[last + 1] and self._adjoins(closing, last):
                last, end = closing, self.starts[closing + 1]
        return start, end, first, last

    def _adjoins(self, tag: int, edge: int) -> bool:
        """Whether a tag is a phrase's, and no text that is read parts it from a range's edge."""
        return self._nodes[tag].element.role in (Role.PHRASE, Role.LETTERS) and all(
            node.element.role == Role.SKIPPED
            or node.kind == EMPTY
            or (node.element.local in NO_OWN_TEXT and node.text.isspace())
            for node in self._nodes[min(tag, edge) + 1 : max(tag, edge)]
        )

    def _parts(self, start: int, end: int, first: int, last: int) -> list[Range]:
        """Cut a range at lines of verse, and at the tags whose partners lie outside it."""
        parts, depth, has_words = [], 0, False
        for node in self._nodes[first : last + 1]:
            element = node.element
            if node.kind not in (OPENS, CLOSES):
                has_words |= (
                    node.position >= 0 and node.kind == TEXT and element.role != Role.SKIPPED
                )
                continue
            opening, closing = self._opening.get(element, -1), self._closing.get(element, last + 1)
            if first <= opening and closing <= last and (depth or element.local != "l"):
                depth += 1 if node.kind == OPENS else -1
            else:
                parts += [(start, self.starts[node.index])] if has_words else []
                start, has_words = self.starts[node.index + 1], False
        return [*parts, (start, end)] if has_words else parts

    def written(self) -> Iterator[str]:
        tags = sorted(self._tags, key=lambda tag: tag[:2], reverse=True)
        for node, start, end in zip(self._nodes, self.starts, self.starts[1:], strict=False):
            element, done = node.element, 0
            while tags and tags[-1][0] < end:
                place, _, tag = tags.pop()
                yield escaped(node.text[done : place - start]) + tag
                done = place - start
            if node.kind in (OPENS, EMPTY) and (new := self.updates.get(element)):
                yield start_tag(element.name, element.attributes | new, node.kind == EMPTY)
            else:
                yield escaped(node.text[done:]) if done else node.written()
            # What stands outside the root keeps to its own line.
            if element.is_root if node.kind in (CLOSES, EMPTY) else element.parent is None:
                yield "\n"
        yield from (tag for _, _, tag in reversed(tags))


def write_tei(batch: CorpusBatch, tagging: Tagging) -> Piece:
    extract, documents = batch.markup, batch.documents
    if extract is None or not extract.is_xml:
        return _from_nothing(batch, tagging)
    assert batch.chunk and documents and documents.positions is not None
    editor, words, rows = _Editor(extract), batch.words.strings(), _attributes(tagging)
    runs, within = extract.locate(documents.positions)
    nodes = np.array([run[0] for run in extract.runs], np.int64)[runs]
    places = list(map(tuple, (np.array(editor.starts)[nodes] + within).tolist()))
    # The <w> or <pc> that the file itself has at each word's start and end.
    given = [[extract.nodes[index].element.word for index in pair] for pair in nodes.tolist()]
    shared = {left[1] for left, right in pairwise(given) if left[1] is right[0]}
    extents: list[Range] = []
    # The words of `du`, which are not written out, have one place.
    for place, group in groupby(range(len(words)), places.__getitem__):
        numbers = list(group)
        own, (first, last) = [rows[number] for number in numbers], given[numbers[0]]
        whole = own[0] if len(own) == 1 else _joined(own)
        if first and last and (len(own) > 1 or not {first, last} & shared):
            editor.updates |= {first: whole, last: whole} | dict(
                zip(first.parts, own, strict=False)
            )
            extent = editor.around(first, last, place)
        elif len(own) > 1:
            extent = editor.wrap("w", whole, place, _unwritten([words[n] for n in numbers], own))
        else:
            extent = editor.wrap(_element_name(words[numbers[0]]), whole, place)
        extents += [extent] * len(own)
    # TEI allows no <s> in another, so a note within a sentence gets none of its own.
    reach, bounds = 0, pairwise(batch.bounds.tolist())
    for start, end in sorted((extents[first][0], extents[stop - 1][1]) for first, stop in bounds):
        if start >= reach and not editor.is_in_sentence(start):
            _, reach = editor.wrap("s", {}, (start, end))
    nesting = Nesting(batch.chunk.offset > 0, needs_root=False)
    return Piece("".join(editor.written()).encode(), details=nesting)


def _from_nothing(batch: CorpusBatch, tagging: Tagging) -> Piece:
    """A <TEI> for each document, with its name as its title."""
    check_characters(batch, "tei")
    documents, words, rows = documents_of(batch), batch.words.strings(), _attributes(tagging)
    elements = [
        f"{start_tag(name, row)}{escaped(word)}</{name}>"
        for word, row, name in zip(words, rows, map(_element_name, words), strict=True)
    ]
    for first, stop, form in batch.multiwords:
        inside = escaped(form) + _unwritten(words[first:stop], rows[first:stop])
        token = f"{start_tag('w', _joined(rows[first:stop]))}{inside}</w>"
        elements[first:stop] = [""] * (stop - first - 1) + [token]
    endings = choose(written_tokens(batch)[1] + 2 * is_last(batch), "", " ", "\n</s>\n")
    openings = Spans.of([_OPENING.format(escaped_value(n)) for n in documents.names.strings()])
    return in_documents(batch, documents, [Spans.of(elements), endings], openings, _CLOSING)


def _attributes(tagging: Tagging) -> list[Row]:
    """What each word's element says of it."""
    columns = {"pos": take(Spans.of(tagging.names), tagging.tags)}
    for name, values in tagging.layers.items():
        columns[ATTRIBUTES[name]] = values if name == "lemma" else emptied(values, is_blank(values))
    if tagging.confidence is not None:
        columns["cert"] = take(*probability_cells(tagging.confidence))
    rows = zip(*(values.strings() for values in columns.values()), strict=True)
    return [{key: value for key, value in zip(columns, row, strict=True) if value} for row in rows]


def _joined(rows: list[Row]) -> Row:
    keys = (key for key in ("pos", "lemma") if all(key in row for row in rows))
    return {key: "+".join(row[key] for row in rows) for key in keys}


def _unwritten(words: list[str], rows: list[Row]) -> str:
    """An empty element for each word of a contraction."""
    pairs = zip(words, rows, strict=True)
    return "".join(start_tag("w", {"norm": word} | row, empty=True) for word, row in pairs)


def _element_name(word: str) -> str:
    return "pc" if all(unicodedata.category(character)[0] == "P" for character in word) else "w"


join_tei = partial(join_texts, b"teiCorpus", b'<?xml version="1.0" encoding="UTF-8"?>\n')
