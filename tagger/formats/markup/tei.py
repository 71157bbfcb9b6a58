"""Write the XML that was read, with <s>, <w> and <pc> added, and its text unchanged."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, pairwise

import numpy as np

from tagger.corpus.batch import Tagging
from tagger.corpus.parsing import (
    CorpusBatch,
)
from tagger.corpus.splice import (
    take,
)
from tagger.corpus.tag_column import (
    TagColumn,
)
from tagger.errors import CorpusError
from tagger.formats.base import (
    Piece,
)
from tagger.formats.cells import (
    escaped,
    probability_cells,
)
from tagger.formats.markup.nodes import (
    CLOSES,
    EMPTY,
    OPENS,
    TEXT,
    Element,
    escaped_value,
    start_tag,
)
from tagger.formats.markup.parser import ATTRIBUTES, Extract
from tagger.formats.markup.vocabulary import Role

# Tags that are added at one place go in this order.
_CLOSES_WORD, _CLOSES_SENTENCE, _OPENS_SENTENCE, _OPENS_WORD = range(4)
Range = tuple[int, int]


class _Editor:
    """Adds elements to nodes. Places count a text's characters, and one for any other node."""

    def __init__(self, extract: Extract) -> None:
        self.nodes = nodes = extract.nodes
        self.starts = [0, *accumulate(len(n.text) if n.kind == TEXT else 1 for n in nodes)]
        self._tags: list[tuple[int, int, str]] = []
        self._attributes: dict[Element, dict[str, str]] = {}
        # Each element's first and last node, and how many <s> elements are open at each node.
        self._opening = {node.element: node.index for node in nodes if node.kind == OPENS}
        self._closing = {node.element: node.index for node in nodes if node.kind == CLOSES}
        steps = (
            (n.kind == OPENS) - (n.kind == CLOSES) if n.element.local == "s" else 0 for n in nodes
        )
        self._depths = list(accumulate(steps, initial=extract.sentence_depth))

    def node_at(self, place: int) -> int:
        return bisect_right(self.starts, place) - 1

    def is_in_sentence(self, place: int) -> bool:
        return self._depths[self.node_at(place)] > 0

    def update(self, element: Element, attributes: dict[str, str]) -> None:
        self._attributes[element] = element.attributes | attributes

    def around(self, first: Element, last: Element, inner: Range) -> Range:
        """From where one element opens to where another closes."""
        if first not in self._opening or last not in self._closing:
            return inner
        return self.starts[self._opening[first]], self.starts[self._closing[last] + 1]

    def wrap(self, name: str, attributes: str, start: int, end: int, inside: str = "") -> Range:
        """Put an element around a range, in parts if it would not nest; and return its extent."""
        first, last = self.node_at(start), self.node_at(end - 1)
        parts = [(start, end)] if first == last else self._parts(start, end, first, last)
        name = "".join(self.nodes[first].element.name.rpartition(":")[:2]) + name
        opens, closes = (
            (_OPENS_SENTENCE, _CLOSES_SENTENCE) if name[-1] == "s" else (_OPENS_WORD, _CLOSES_WORD)
        )
        for number, (start, end) in enumerate(parts, 1):
            part = "I" if number == 1 else "F" if number == len(parts) else "M"
            written = f' part="{part}"' * (len(parts) > 1)
            self._tags.append((start, opens, f"<{name}{attributes}{written}>"))
            self._tags.append((end, closes, f"{inside * (number == 1)}</{name}>"))
        return parts[0][0], parts[-1][1]

    def _parts(self, start: int, end: int, first: int, last: int) -> list[Range]:
        """Grow the range over the tags at its edges, and cut it at others that it cannot hold."""
        nodes, tags = self.nodes, [n for n in self.nodes[first : last + 1] if n.kind <= CLOSES]
        for tag in tags:
            opening = self._opening.get(tag.element, -1)
            if (
                0 <= opening < first
                and start == self.starts[first]
                and self._may_enclose(opening, first)
            ):
                first, start = opening, self.starts[opening]
        for tag in reversed(tags):
            closing = self._closing.get(tag.element, -1)
            if closing > last and end == self.starts[last + 1] and self._may_enclose(closing, last):
                last, end = closing, self.starts[closing + 1]
        parts, depth, has_text = [], 0, False
        for node in nodes[first : last + 1]:
            has_text |= (
                node.kind == TEXT and node.element.role is not Role.SKIPPED and node.position >= 0
            )
            if node.kind > CLOSES:
                continue
            element = node.element
            is_held = (
                self._opening.get(element, -1) >= first
                and self._closing.get(element, last + 1) <= last
            )
            if is_held and (depth or element.local != "l"):
                depth += 1 if node.kind == OPENS else -1
            else:
                parts += [(start, self.starts[node.index])] * has_text
                start, has_text = self.starts[node.index + 1], False
        return parts + [(start, end)] * has_text

    def _may_enclose(self, tag: int, edge: int) -> bool:
        """Whether a tag is a phrase's, and no text that is read parts it from a range's edge."""
        between = range(tag + 1, edge) if tag < edge else range(edge + 1, tag)
        return self.nodes[tag].element.role in (Role.PHRASE, Role.LETTERS) and all(
            self.nodes[at].element.role is Role.SKIPPED or self.nodes[at].kind == EMPTY
            for at in between
        )

    def written(self) -> Iterator[str]:
        tags = sorted(self._tags, key=lambda tag: tag[:2], reverse=True)
        for node, start, end in zip(self.nodes, self.starts, self.starts[1:], strict=False):
            done = 0
            while tags and tags[-1][0] < end:
                place, _, tag = tags.pop()
                yield escaped(node.text[done : place - start]) + tag
                done = place - start
            if node.kind in (OPENS, EMPTY) and node.element in self._attributes:
                yield start_tag(
                    node.element.name, self._attributes[node.element], node.kind == EMPTY
                )
            else:
                yield escaped(node.text[done:]) if done else node.written()
            # What stands outside the root keeps to its own line.
            outer = node.element.parent if node.kind in (CLOSES, EMPTY) else node.element
            yield "\n" * (outer is not None and outer.parent is None)
        yield from (tag for _, _, tag in reversed(tags))


def write_tei(batch: CorpusBatch, tagging: Tagging, column: TagColumn) -> Piece:
    extract, documents = batch.markup, batch.documents
    if extract is None or not extract.is_xml:
        raise CorpusError(
            f"{batch.chunk.source if batch.chunk else 'the input'}: is not XML, which is what "
            "tei adds to; for other input as XML, use --to vrt"
        )
    assert documents and documents.positions is not None
    editor, words, rows = _Editor(extract), batch.words.strings(), _attributes(tagging)
    nodes, within = extract.locate(documents.positions)
    places = (np.array(editor.starts)[nodes] + within).tolist()
    # The <w> or <pc> that the file itself has at each word's start and end.
    given = [[extract.nodes[index].element.word for index in pair] for pair in nodes.tolist()]
    ranges: list[Range] = []
    # The words of `du`, which are not written out, have one place.
    for (start, end), group in groupby(range(len(words)), places.__getitem__):
        numbers = list(group)
        own, (first, last) = [rows[number] for number in numbers], given[numbers[0]]
        whole = own[0] if len(own) == 1 else _joined(own)
        beside = [
            given[n][side]
            for n, side in ((numbers[0] - 1, 1), (numbers[-1] + 1, 0))
            if 0 <= n < len(words)
        ]
        if first and last and first not in beside and last not in beside:
            for element, row in [
                (first, whole),
                (last, whole),
                *zip(first.parts, own, strict=False),
            ]:
                editor.update(element, row)
            ranges += [editor.around(first, last, (start, end))] * len(own)
            continue
        parts = (
            start_tag("w", {"norm": words[n]} | rows[n], True) for n in numbers if len(own) > 1
        )
        written = "".join([f' {key}="{escaped_value(value)}"' for key, value in whole.items()])
        name = "pc" if _is_punctuation(words[numbers[0]]) else "w"
        ranges += [editor.wrap(name, written, start, end, "".join(parts))] * len(own)
    # TEI allows no <s> in another, so a note within a sentence gets none of its own.
    reach = 0
    for start, end in sorted(
        (ranges[a][0], ranges[b - 1][1]) for a, b in pairwise(batch.bounds.tolist())
    ):
        if start >= reach and not editor.is_in_sentence(start):
            reach = editor.wrap("s", "", start, end)[1]
    return Piece("".join(editor.written()).encode())


def _attributes(tagging: Tagging) -> list[dict[str, str]]:
    """What each word's element says of it."""
    columns = {"pos": [tagging.names[tag] for tag in tagging.tags.tolist()]}
    columns |= {ATTRIBUTES[name]: values.strings() for name, values in tagging.layers.items()}
    if tagging.confidence is not None:
        columns["cert"] = take(*probability_cells(tagging.confidence)).strings()
    rows = zip(*columns.values(), strict=True)
    return [
        {
            key: value
            for key, value in zip(columns, row, strict=True)
            if value and (key, value) != ("msd", "_")
        }
        for row in rows
    ]


def _joined(rows: list[dict[str, str]]) -> dict[str, str]:
    return {
        key: "+".join(row[key] for row in rows)
        for key in ("pos", "lemma")
        if all(key in row for row in rows)
    }


def _is_punctuation(word: str) -> bool:
    return all(unicodedata.category(character)[0] == "P" for character in word)


def join_tei(pieces: Iterable[Piece]) -> Iterator[bytes]:
    """Several files make one corpus."""
    closing = None
    for piece in pieces:
        if closing is None:
            yield (
                b'<?xml version="1.0" encoding="UTF-8"?>\n' + b"<teiCorpus>\n" * piece.shares_output
            )
            closing = b"</teiCorpus>\n" * piece.shares_output
        yield piece.data
    yield closing or b""
