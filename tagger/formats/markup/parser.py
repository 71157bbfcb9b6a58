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
from tagger.corpus.documents import DocumentNames, Documents, is_joined
from tagger.corpus.parsing import Chunk, Chunks, CorpusBatch, Cut, Parser, Wanted
from tagger.corpus.sources import Blocks
from tagger.corpus.splice import choose, equal_to, is_empty, weave
from tagger.corpus.tag_column import COLUMNS, JOINT, given_layers, joint_tags
from tagger.errors import CorpusError
from tagger.formats.markup.nodes import (
    CLOSES,
    COMMENT,
    EMPTY,
    LOOKAHEAD,
    OPENS,
    TEXT,
    UNSPACED,
    Element,
    Node,
    html_nodes,
    sentence_step,
    xml_nodes,
)
from tagger.formats.markup.vocabulary import (
    BREAKING,
    DOCUMENTS,
    NO_OWN_TEXT,
    OTHER,
    TEI,
    WORDS,
    Role,
)
from tagger.formats.plain.vertical import STOPS, after_stops, with_openings
from tagger.limits import MAX_SENTENCE_BYTES

# An extract ends at the first break after this many characters of the file.
EXTRACT_CHARACTERS = 100_000
# The attributes of a <w> that hold its layers.
ATTRIBUTES = {"lemma": "lemma", "xpos": "type", "feats": "msd"}
_HYPHENS = tuple("-\u2010\u2011\xad¬\u2e17")
# Of an id, a title or the authors: four bytes each still fit an attribute of CWB's.
_LONGEST_FACT = 1_000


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
    # Where it has a space that only keeps two elements' words apart, in a script with none.
    seams: list[int] = dataclasses.field(default_factory=list)

    def locate(self, offsets: Longs) -> tuple[Longs, Longs]:
        """For [word, 2] offsets in the running text: their runs, and the offsets in those nodes."""
        _, positions, indents, *_ = np.array(self.runs, np.int64).reshape(-1, 5).T
        runs = np.searchsorted(positions, offsets - [0, 1], "right") - 1
        return runs, offsets - positions[runs] + indents[runs]


class _Flow:
    """Reads nodes in order into extracts, each of which comes with its running text."""

    def __init__(self, source: Chunk, extract: Extract) -> None:
        self.done: list[tuple[str, Extract]] = []
        self._source, self._extract = source, extract
        self._parts: list[str] = []
        # The size of the extract's text so far, and where in the file it starts.
        self._size = self._start = self._sentence_depth = 0
        self._document: Element | None = None
        self._header: list[Node] = []
        # The notes that wait for the end of the block, and the one whose nodes are arriving.
        self._aside: list[Node] = []
        self._note: Element | None = None
        # Whether the block has text so far.
        self._in_block = False
        # What has come since that text: the kind of the latest tag that parts words, white
        # space, the name of any tag, and a sign that the word goes on regardless.
        self._parted: int | None = None
        self._space, self._last_tag, self._joins = "", "", False

    def add(self, nodes: list[Node]) -> None:
        for node in nodes:
            element, kind = node.element, node.kind
            if kind == TEXT and self._in_block and not self._note and self._ends_block(node):
                self._break()
            elif kind in (OPENS, EMPTY):
                _settle(element, node.start)
            is_between = not (self._in_block or self._aside or element.role == Role.SKIPPED)
            if is_between and node.start > self._start + EXTRACT_CHARACTERS:
                self.finish_extract(node.start)
            node.index = len(self._extract.nodes)
            self._extract.nodes.append(node)
            if element.role == Role.NOTE and kind == OPENS and self._in_block and not self._note:
                self._note, self._parted = element, OPENS
            if self._note:
                self._aside.append(node)
                self._note = None if kind == CLOSES and element is self._note else self._note
            else:
                self._read(node)
        if nodes and nodes[-1].start > self._start + MAX_SENTENCE_BYTES:
            raise CorpusError(
                f"{self._source.source}:{nodes[-1].line}: no sentence ends in "
                f"{MAX_SENTENCE_BYTES >> 20} MB; break it up"
            )

    def _ends_block(self, node: Node) -> bool:
        """A blank line does, and so that a very long block streams, a full stop and a line end."""
        if self._joins or "\n" not in self._space or node.text.isspace():
            return False
        if not self._last_tag and self._space.count("\n") > 1:
            return True
        return node.start > self._start + 8 * EXTRACT_CHARACTERS and self._parts[-1].endswith(STOPS)

    def finish_extract(self, next_start: int) -> None:
        self._break()
        old, new = self._extract, Extract(self._extract.has_words, self._extract.is_xml)
        new.sentence_depth, new.continued = self._sentence_depth, bool(old.documents)
        new.documents = [(0, "")] if new.continued else []
        if not self._start:
            old.marks_texts = any(n.element.local in ("TEI", "text", "doc") for n in old.nodes)
        self.done += [("".join(self._parts) + "\n", old)] if old.nodes else []
        self._extract, self._parts, self._size, self._start = new, [], 0, next_start
        new.marks_texts = old.marks_texts

    def _read(self, node: Node) -> None:
        if node.element.role == Role.SKIPPED or node.kind == COMMENT:
            self._skip(node)
        elif node.kind == TEXT:
            self._text(node)
        else:
            self._tag(node)

    def _skip(self, node: Node) -> None:
        node.position, self._last_tag = self._size, node.element.local
        self._extract.reading.append(node)
        if node.element.local == "teiHeader" and node.kind == OPENS:
            self._header = [node]
        elif self._header:
            self._header.append(node)
        if node.element.local == "fw":
            self._space += "\n"

    def _tag(self, node: Node) -> None:
        element, part = node.element, node.element.attributes.get("part")
        # A sentence or a word may be in parts, between the tags of the elements that it crosses.
        goes_on = part in (("I", "M") if node.kind == CLOSES else ("M", "F"))
        is_sentence = element.role == Role.SENTENCE
        breaks = element.role in BREAKING and not (is_sentence and goes_on)
        if breaks and self._in_block and not (is_sentence and node.kind == CLOSES):
            self._break()
        is_blank_line = element.local == "br" == self._last_tag
        node.position, self._last_tag = self._size, element.local
        self._extract.reading.append(node)
        if is_sentence:
            self._sentence_depth += sentence_step(node)
        if breaks or is_blank_line:
            self._break()
        elif element.role == Role.LINE:
            self._space += "\n"
            self._joins |= element.attributes.get("break") == "no" and node.kind != CLOSES
            self._joins |= self._in_block and self._parts[-1].endswith(("\xad", "¬"))
        elif element.local in WORDS:
            self._joins = goes_on
            self._parted = None if self._extract.has_words else node.kind
        elif element.role == Role.PHRASE or _is_raised(element):
            self._parted = CLOSES if node.kind == CLOSES and self._parted != OPENS else OPENS
        if element.local == "text" and node.kind == OPENS and element.vocabulary is TEI:
            element.facts, self._header = _facts(self._header), []

    def _text(self, node: Node) -> None:
        element, words = node.element, node.text.strip()
        if not words:
            if element.local not in NO_OWN_TEXT or element.vocabulary is not TEI:
                self._space = (self._space + node.text)[-100:]
            return
        indent = node.text.index(words[0])
        if element.document is not self._document or not self._extract.documents:
            self._break()
            self._document = element.document
            name = identity(self._document) if self._document else ""
            self._extract.documents.append((self._size, name or self._source.title))
        if self._in_block:
            self._fill_gap(self._space + node.text[:indent], words, node)
        node.position = self._size
        run = node.index, self._size, indent, len(words), self._sentence_depth > 0
        self._extract.runs.append(run)
        self._append(words)
        self._in_block, self._space = True, node.text[indent + len(words) :]
        self._parted, self._last_tag, self._joins = None, "", False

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
            self._append(("\n" if "\n" in space else " ") if self._last_tag else space)
        elif self._parted is not None and _would_fuse(before, words, self._parted, node.element):
            if re.search(UNSPACED, before[-1:] + words[0]):
                self._extract.seams.append(self._size)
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
        is_outermost = parent.document is None or parent.document.is_root
        if element.vocabulary is OTHER and is_outermost and identity(element):
            # Records that lie just under the root may have a title above them.
            is_record = not is_inline or (
                parent.is_root and not in_phrase and element.tail_start > seen
            )
        element.role = Role.PHRASE if is_inline and not is_record else Role.BLOCK
    is_document = is_record or (element.local in DOCUMENTS and identity(element))
    element.document = element if is_document else parent.document


def identity(element: Element) -> str:
    ids = map(element.attributes.get, ("xml:id", "id", "Id", "ID"))
    return next(filter(None, ids), "")[:_LONGEST_FACT]


def _is_raised(element: Element) -> bool:
    return element.local == "sup" or "sup" in element.attributes.get("rend", "")


def _would_fuse(before: str, after: str, tag: int, element: Element) -> bool:
    """Whether texts that only a tag parts need a space. Punctuation may cling to a word."""
    if re.search(r"""(^|\s)["']$|[(\[«“\u2018]$""", before[-2:]):
        return False
    if element.role == Role.LETTERS and _is_raised(element) and after[0].islower():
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
        elif within and node.kind in (OPENS, TEXT) and element.local not in ("idno", "note"):
            found[within.local][-1] += node.text or " "
    title, authors = "".join(found["title"][:1]), "; ".join(map(str.strip, found["author"]))
    facts = ("title", title), ("author", authors)
    return {name: " ".join(value.split())[:_LONGEST_FACT] for name, value in facts if value}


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
        flow = _Flow(start, Extract(not self.is_running_text, self.format != "html"))
        offset, name = 0, ""
        for nodes, position in chain(self.nodes(blocks, start), [(None, 0)]):
            if nodes is None:
                flow.finish_extract(0)
            else:
                flow.add(nodes)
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
        openings, blocks = batch.offsets[batch.bounds[:-1], 0], _block_starts(chunk.data.decode())
        firsts = np.searchsorted(openings, [at for at, _ in extract.documents])
        documents = Documents(
            names,
            np.append(firsts, len(openings)).astype(np.int32),
            extract.continued,
            unfinished=True,
            paragraphs=np.searchsorted(openings, blocks).astype(np.int32),
            positions=batch.offsets,
            respelled=extract.has_words or bool(wanted.tokenizer and wanted.tokenizer.respells),
        )
        # The words of an entity's text each have the whole reference.
        runs, within = extract.locate(batch.offsets)
        nodes = [extract.nodes[run[0]] for run in extract.runs]
        places = np.array([(n.start, n.end, len(n.text), n.line) for n in nodes], np.int64)
        starts, ends, sizes, lines = places.reshape(-1, 4).T
        whole = np.column_stack((starts[runs[:, 0]], ends[runs[:, 1]]))
        offsets = np.where((ends - starts == sizes)[runs], starts[runs] + within, whole)
        return CorpusBatch(
            **vars(dataclasses.replace(batch, offsets=offsets)),
            chunk=chunk,
            source_lines=lines[runs[:, 0]],
            documents=documents,
            markup=extract,
        )

    def words(self, chunk: Chunk, extract: Extract, wanted: Wanted) -> Batch:
        """With their offsets in the chunk."""
        assert wanted.tokenizer is not None
        batch = wanted.tokenizer.tokenize(chunk.data, 0)
        assert batch.offsets is not None
        joined = is_joined(batch) | np.isin(batch.offsets[:, 1], extract.seams)
        return dataclasses.replace(batch, joined=joined)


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
        blocks = np.searchsorted(_block_starts(text), starts, "right")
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
        tags = column("pos" if chosen in COLUMNS else chosen)
        # In other people's files, `type` is seldom a tag.
        cells = {name: column(ATTRIBUTES[name]) for name in wanted.layers if name != "xpos"}
        if "feats" in cells and not is_empty(cells["feats"]).all():
            cells["feats"] = weave(cells["feats"], choose(is_empty(cells["feats"]), "", "_"))
        layers = given_layers(cells, words, tags)
        tags = joint_tags(tags, column("msd")) if chosen == JOINT else tags
        return dataclasses.replace(batch, tags=tags, layers=layers)


def _block_starts(text: str) -> list[int]:
    return [0, *(blank.end() for blank in re.finditer(r"\n[ \t]*\n", text))]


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
