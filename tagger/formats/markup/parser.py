"""Find the running text among the nodes, and its words: by a tokeniser, or as <w> marks them."""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from tagger.arrays import Longs
from tagger.corpus.batch import Batch, Multiword, Spans
from tagger.corpus.documents import (
    DocumentNames,
    Documents,
)
from tagger.corpus.parsing import (
    Chunk,
    Chunks,
    CorpusBatch,
    Cut,
    Parser,
    Wanted,
)
from tagger.corpus.sources import (
    Blocks,
)
from tagger.corpus.splice import (
    choose,
    emptied,
    equal_to,
    is_empty,
    weave,
)
from tagger.corpus.tag_column import (
    COLUMNS,
    JOINT,
    given_layers,
    joint_tags,
)
from tagger.errors import CorpusError
from tagger.formats.markup.nodes import (
    CLOSES,
    COMMENT,
    EMPTY,
    LOOKAHEAD,
    OPENS,
    TEXT,
    Element,
    Node,
    html_nodes,
    xml_nodes,
)
from tagger.formats.markup.vocabulary import DOCUMENTS, OTHER, TEI, WORDS, Role
from tagger.formats.plain.vertical import NO_LEMMAS, STOPS, after_stops, with_openings
from tagger.limits import MAX_SENTENCE_BYTES

# An extract ends at the first break after this many characters of the file.
EXTRACT_CHARACTERS = 250_000
# The attributes of a <w> that hold its tag and its layers.
ATTRIBUTES = {"tag": "pos", "lemma": "lemma", "xpos": "type", "feats": "msd"}
_HYPHENS = tuple("-\u2010\u2011\xad¬\u2e17")
_BREAKING = (Role.BLOCK, Role.PARAGRAPH, Role.NOTE)


@dataclass
class Extract:
    """Whole blocks of a file, and their running text, in which a blank line parts them."""

    # Whether <w> elements give its words, and whether the file is XML.
    has_words: bool
    is_xml: bool
    # How many of the file's own <s> elements are open at the start.
    sentence_depth: int = 0
    # Whether the file has an element for each document, as CWB wants.
    marks_texts: bool = False
    # Whether its first document began in the extract before.
    continued: bool = False
    # In the order of the file; and as they were read, with each note after its block.
    nodes: list[Node] = dataclasses.field(default_factory=list)
    reading: list[Node] = dataclasses.field(default_factory=list)
    # Each stretch of the text that one node gave: the node's index, where the stretch starts in
    # the running text and in the node's own, its size, and whether it is in an <s>.
    runs: list[tuple[int, int, int, int, bool]] = dataclasses.field(default_factory=list)
    # Where in the running text each document starts, and its name.
    documents: list[tuple[int, str]] = dataclasses.field(default_factory=list)

    def locate(self, offsets: Longs) -> tuple[Longs, Longs]:
        """For [word, 2] offsets in the running text: their nodes, and the offsets within those."""
        nodes, positions, indents, *_ = np.array(self.runs, np.int64).reshape(-1, 5).T
        runs = np.searchsorted(positions, offsets - [0, 1], "right") - 1
        return nodes[runs], offsets - positions[runs] + indents[runs]


class _Flow:
    """Reads nodes in order into extracts, each of which comes with its running text."""

    def __init__(self, title: str, extract: Extract) -> None:
        self.done: list[tuple[str, Extract]] = []
        self._title, self._extract = title, extract
        self._parts: list[str] = []
        self._size = self._sentence_depth = 0
        self._document: Element | None = None
        self._header: list[Node] = []
        # The notes that wait for the end of the block, and the one whose nodes are arriving.
        self._aside: list[Node] = []
        self._note: Element | None = None
        # Whether the block has text so far.
        self._in_block = False
        # What has come since that text: the kind of the latest tag that parts words, white
        # space, any tag at all, and a sign that the word goes on regardless.
        self._parted: int | None = None
        self._space, self._tagged, self._joins = "", False, False

    def add(self, node: Node) -> None:
        element, nodes = node.element, self._extract.nodes
        if node.kind == OPENS or node.kind == EMPTY:
            _settle(element, node.start)
        if self._in_block and not self._note and node.kind == TEXT and self._ends_block(node):
            self._break()
        is_due = bool(nodes) and node.start - nodes[0].start > EXTRACT_CHARACTERS
        if is_due and not self._in_block and not self._aside:
            self.finish_extract()
        node.index = len(self._extract.nodes)
        self._extract.nodes.append(node)
        if not self._note and node.kind == OPENS and element.role is Role.NOTE and self._in_block:
            self._note, self._parted = element, OPENS
        if not self._note:
            return self._read(node)
        self._aside.append(node)
        if node.kind == CLOSES and element is self._note:
            self._note = None

    @property
    def pending(self) -> int:
        """How many characters of the file have yet to be passed on."""
        nodes = self._extract.nodes
        return nodes[-1].start - nodes[0].start if nodes else 0

    def _ends_block(self, node: Node) -> bool:
        """A blank line does, and so that a very long block streams, a full stop and a line end."""
        if self._joins or "\n" not in self._space or node.text.isspace():
            return False
        if not self._tagged and self._space.count("\n") > 1:
            return True
        return self.pending > 8 * EXTRACT_CHARACTERS and self._parts[-1].endswith(STOPS)

    def finish_extract(self) -> None:
        self._break()
        old = self._extract
        if not old.continued:
            old.marks_texts |= any(n.element.local in ("TEI", "text", "doc") for n in old.nodes)
        self.done.append(("".join(self._parts) + "\n", old))
        self._extract = Extract(old.has_words, old.is_xml, self._sentence_depth, old.marks_texts)
        if old.documents:
            self._extract.continued, self._extract.documents = True, [(0, "")]
        self._parts, self._size = [], 0

    def _read(self, node: Node) -> None:
        element = node.element
        if element.role is Role.SKIPPED or node.kind == COMMENT:
            self._skip(node)
        elif node.kind == TEXT:
            return self._text(node)
        else:
            return self._tag(node)
        node.position = self._size
        self._extract.reading.append(node)

    def _skip(self, node: Node) -> None:
        self._tagged = True
        if self._header or node.element.local == "teiHeader":
            self._header.append(node)
        if node.element.local == "fw":
            self._space += "\n"

    def _tag(self, node: Node) -> None:
        element, part = node.element, node.element.attributes.get("part")
        # A sentence or a word may be in parts, between the tags of the elements that it crosses.
        goes_on = part in (("I", "M") if node.kind == CLOSES else ("M", "F"))
        is_sentence = element.local == "s" and element.role is Role.PARAGRAPH
        breaks = element.role in _BREAKING and not (is_sentence and goes_on)
        if breaks and not (is_sentence and node.kind == CLOSES):
            self._break()
        node.position, self._tagged = self._size, True
        self._extract.reading.append(node)
        if is_sentence:
            self._sentence_depth += (node.kind == OPENS) - (node.kind == CLOSES)
        if breaks:
            self._break()
        elif element.role is Role.LINE:
            self._space += "\n"
            self._joins |= element.attributes.get("break") == "no" and node.kind != CLOSES
            self._joins |= self._in_block and self._parts[-1].endswith(("\xad", "¬"))
        elif element.local in WORDS and (goes_on or self._extract.has_words):
            self._joins |= goes_on and node.kind == OPENS
        elif element.role is Role.PHRASE or _is_raised(element):
            self._parted = CLOSES if node.kind == CLOSES and self._parted != OPENS else OPENS
        if element.local == "text" and self._header and element.parent and node.kind == OPENS:
            element.facts, self._header = _facts(self._header), []

    def _text(self, node: Node) -> None:
        element, words = node.element, node.text.strip()
        if not words:
            if element.local not in ("choice", "subst", "app") or element.vocabulary is not TEI:
                self._space = (self._space + node.text)[-100:]
            return
        indent = node.text.index(words[0])
        if element.document is not self._document or not self._extract.documents:
            self._break()
            self._document = element.document
            name = _identity(self._document) if self._document else ""
            self._extract.documents.append((self._size, name or self._title))
        if self._in_block:
            self._fill_gap(self._space + node.text[:indent], words, node)
        node.position = self._size
        run = node.index, self._size, indent, len(words), self._sentence_depth > 0
        self._extract.runs.append(run)
        self._append(words)
        self._in_block, self._space = True, node.text[indent + len(words) :]
        self._parted, self._tagged, self._joins = None, False, False

    def _fill_gap(self, space: str, words: str, node: Node) -> None:
        """Add what parts the text so far from `words`, or take away a broken word's hyphen."""
        before = self._parts[-1]
        if self._joins:
            # Anglo-Saxon keeps its own.
            if before.endswith(_HYPHENS) and not (words[0].isupper() and before[-2:-1].islower()):
                self._parts[-1], self._size = before[:-1], self._size - 1
                for earlier in reversed(self._extract.reading):
                    if earlier.position <= self._size:
                        break
                    earlier.position = self._size
        elif space:
            self._append(("\n" if "\n" in space else " ") if self._tagged else space)
        elif self._parted is not None and _would_fuse(before, words, self._parted, node.element):
            self._append(" ")

    def _break(self) -> None:
        """End the block, and read the notes that have waited for that."""
        if self._in_block:
            self._append("\n\n")
        self._in_block = False
        if self._aside:
            aside, self._aside = self._aside, []
            for node in aside:
                self._read(node)

    def _append(self, text: str) -> None:
        self._parts.append(text)
        self._size += len(text)


def _settle(element: Element, start: int) -> None:
    """Work out an element's document, and its role if its vocabulary gives it none."""
    parent = element.parent
    assert parent is not None
    is_record, seen = False, start + LOOKAHEAD
    if element.role is None:
        in_phrase = parent.role not in (None, Role.BLOCK)
        is_inline = in_phrase or parent.text_start <= seen
        # Records that lie just under the root may have a title above them.
        is_top = parent.parent is not None and parent.parent.parent is None
        is_outermost = parent.document is None or not parent.document.parent.name  # type: ignore[union-attr]
        if element.vocabulary is OTHER and is_outermost and _identity(element):
            is_record = not is_inline or (is_top and not in_phrase and element.tail_start > seen)
        element.role = Role.PHRASE if is_inline and not is_record else Role.BLOCK
    is_document = is_record or (element.local in DOCUMENTS and _identity(element))
    element.document = element if is_document else parent.document


def _identity(element: Element) -> str:
    names = element.attributes
    return (names.get("xml:id") or names.get("id") or names.get("Id") or names.get("ID") or "")[
        :1000
    ]


def _is_raised(element: Element) -> bool:
    return element.local == "sup" or "sup" in element.attributes.get("rend", "")


def _would_fuse(before: str, after: str, tag: int, element: Element) -> bool:
    """Whether texts that only a tag parts need a space. Punctuation may cling to a word."""
    if re.search(r"""(^|\s)["']$|[(\[«“\u2018]$""", before[-2:]):
        return False
    if element.role is Role.LETTERS and _is_raised(element) and after[0].islower():
        return False  # The st of 1st, and not the number of a footnote.
    if tag == CLOSES:
        return after[0].isalnum() or (before[-1].isdigit() and after[1:2].isdigit())
    return bool(after.strip(".,;:!?)]»”\u2019…"))


def _facts(header: list[Node]) -> dict[str, str]:
    """The main title and the authors in a TEI header."""
    found: dict[str, list[str]] = {"title": [], "author": []}
    within = None
    for node in header:
        element = node.element
        if node.kind == OPENS and element.local in found and element.parent:
            if element.parent.local in ("titleStmt", "teiHeader"):
                within = element
                found[within.local].append("")
        elif node.kind == CLOSES and element is within:
            within = None
        elif within and element.local not in ("idno", "note"):
            found[within.local][-1] += (
                node.text if node.kind == TEXT else " " * (node.kind == OPENS)
            )
    facts = {
        "title": "".join(found["title"][:1]),
        "author": "; ".join(map(str.strip, found["author"])),
    }
    return {name: " ".join(value.split())[:1000] for name, value in facts.items() if value}


@dataclass(frozen=True)
class XmlParser(Parser):
    """A chunk is running text, and its `content` the `Extract` and the names of its documents."""

    format = "xml"
    output = "vrt"
    is_running_text = True
    has_tags = False

    def nodes(self, blocks: Blocks, start: Chunk) -> Iterator[tuple[list[Node], int]]:
        return xml_nodes(blocks, start.source)

    def chunks(self, blocks: Blocks, start: Chunk, cut: Cut | None, names: DocumentNames) -> Chunks:
        flow = _Flow(start.title, Extract(not self.is_running_text, self.format != "html"))
        offset, position, line, name = 0, 0, 0, ""
        for nodes, position in chain(self.nodes(blocks, start), [(None, -1)]):
            for node in nodes or ():
                flow.add(node)
                line = node.line
            if flow.pending > MAX_SENTENCE_BYTES:
                raise CorpusError(
                    f"{start.source}:{line}: no sentence ends in {MAX_SENTENCE_BYTES >> 20} MB; "
                    "break it up"
                )
            if nodes is None and line:
                flow.finish_extract()
            while flow.done:
                text, extract = flow.done.pop(0)
                new = Spans.of([name for _, name in extract.documents[extract.continued :]])
                titles = [name] * extract.continued + names.claim(new).strings()
                name, content = "".join(titles[-1:]), (extract, Spans.of(titles))
                chunk = start._replace(data=text.encode(), offset=offset, content=content)
                if nodes is None and not flow.done and not name:
                    note = f"{start.source}: no text was found in it; attributes are not read"
                    chunk = chunk._replace(notes=(note,))
                offset += len(text)
                yield chunk, position

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        extract, names = chunk.content
        batch = self.words(chunk, extract, wanted)
        assert batch.offsets is not None
        openings, text = batch.offsets[batch.bounds[:-1], 0], chunk.data.decode()
        firsts = np.searchsorted(openings, [at for at, _ in extract.documents])
        breaks = [0, *(blank.end() for blank in re.finditer(r"\n[ \t]*\n", text))]
        documents = Documents(
            names,
            np.append(firsts, len(openings)).astype(np.int32),
            extract.continued,
            unfinished=True,
            paragraphs=np.searchsorted(openings, breaks).astype(np.int32),
            positions=batch.offsets,
            respelled=extract.has_words or bool(wanted.tokenizer and wanted.tokenizer.respells),
        )
        # The words of an entity's text each have the whole reference.
        nodes, within = extract.locate(batch.offsets)
        places = np.array([(n.start, n.end, len(n.text), n.line) for n in extract.nodes], np.int64)
        starts, ends, sizes, lines = places.reshape(-1, 4).T[:, nodes]
        whole = np.column_stack((starts[:, 0], ends[:, 1]))
        offsets = np.where(ends - starts == sizes, starts + within, whole)
        return CorpusBatch(
            **vars(dataclasses.replace(batch, offsets=offsets)),
            chunk=chunk,
            source_lines=lines[:, 0],
            documents=documents,
            markup=extract,
        )

    def words(self, chunk: Chunk, extract: Extract, wanted: Wanted) -> Batch:
        """With their offsets in the chunk."""
        assert wanted.tokenizer is not None
        return wanted.tokenizer.tokenize(chunk.data, 0)


class HtmlParser(XmlParser):
    format = "html"
    output = "slash"

    def nodes(self, blocks: Blocks, start: Chunk) -> Iterator[tuple[list[Node], int]]:
        page, position = bytearray(), 0
        for block, position in blocks:  # noqa: B007
            page += block
            if len(page) > MAX_SENTENCE_BYTES:
                raise CorpusError(f"{start.source}: a page is over {MAX_SENTENCE_BYTES >> 20} MB")
        text = start.split_off(page, len(page))[0].data.decode()
        yield html_nodes(text.replace("\ufeff", " ", text[:1] == "\ufeff"), start.source), position


class TeiParser(XmlParser):
    """Its words are in <w> and <pc>. Any text between those is split at spaces and punctuation."""

    format = "tei"
    is_running_text = False
    has_tags = True

    def words(self, chunk: Chunk, extract: Extract, wanted: Wanted) -> Batch:
        text, multiwords = chunk.data.decode(), []
        rows: list[tuple[str, dict[str, str]]] = []
        places: list[tuple[int, int, bool]] = []
        for start, end, element, in_sentence in _tokens(text, extract):
            form, parts = " ".join(text[start:end].split()), element.parts if element else []
            if len(parts) > 1:
                multiwords.append(Multiword(len(rows), len(rows) + len(parts), form))
                rows += [(part.attributes["norm"], part.attributes) for part in parts]
            else:
                rows.append((form, element.attributes if element else {}))
            places += [(start, end, in_sentence)] * (len(rows) - len(places))
        words = Spans.of([form for form, _ in rows])
        starts, ends, marked = np.array(places, np.int64).reshape(-1, 3).T
        blocks = np.searchsorted(
            [blank.end() for blank in re.finditer("\n\n", text)], starts, "right"
        )
        opens = (np.diff(blocks, prepend=-1) > 0) | (after_stops(words) & (marked == 0))

        def column(attribute: str) -> Spans:
            return Spans.of([attributes.get(attribute, "") for _, attributes in rows])

        joined = (np.roll(starts, -1) == ends) | equal_to(column("join"), "right", "both")
        joined |= np.roll(equal_to(column("join"), "left", "both"), -1)
        # A file with no white space between its words does not record their spacing.
        inner = joined[:-1][~opens[1:]]
        batch = Batch(
            words,
            with_openings(np.zeros(1, np.int32), opens),
            joined=joined if 0 < inner.sum() < len(inner) else None,
            multiwords=multiwords,
            offsets=np.column_stack((starts, ends)),
        )
        if not (wanted.tags or wanted.layers):
            return batch
        chosen = wanted.column if isinstance(wanted.column, str) else "upos"
        tags = column(ATTRIBUTES.get(chosen, "pos" if chosen in COLUMNS else chosen))
        # In other people's files, `type` is seldom a tag.
        cells = {name: column(ATTRIBUTES[name]) for name in wanted.layers if name != "xpos"}
        cells = {name: emptied(cell, equal_to(cell, *NO_LEMMAS)) for name, cell in cells.items()}
        if "feats" in cells and not is_empty(cells["feats"]).all():
            cells["feats"] = weave(cells["feats"], choose(is_empty(cells["feats"]), "", "_"))
        layers = given_layers(cells, words, tags)
        tags = joint_tags(tags, column("msd")) if chosen == JOINT else tags
        return dataclasses.replace(batch, tags=tags, layers=layers)


def _tokens(text: str, extract: Extract) -> Iterator[tuple[int, int, Element | None, bool]]:
    """Each token's start and end, its <w> or <pc> if it has one, and whether it is in an <s>."""
    stretches: list[list[Any]] = []
    last = None
    for index, position, _, size, in_sentence in extract.runs:
        word = extract.nodes[index].element.word
        is_part = word and last and word.attributes.get("part") in ("M", "F")
        if stretches and (word is last or is_part) and stretches[-1][3] == in_sentence:
            stretches[-1][1] = position + size
        else:
            if stretches:
                # A broken word's hyphen is counted in its run, but is not in the text.
                stretches[-1][1] = min(stretches[-1][1], position)
            stretches.append([position, position + size, word, in_sentence])
        last = word
    for start, end, word, in_sentence in stretches:
        if word and start < end:
            yield start, end, word, in_sentence
        else:
            for token in re.compile(r"[^\s.,;:!?()\"«»“”]+|\S").finditer(text, start, end):
                yield *token.span(), None, in_sentence
