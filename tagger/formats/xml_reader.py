"""Take an XML file apart, as it arrives, into running text and the markup that stands in it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from html.entities import html5
from typing import NamedTuple, NoReturn
from xml.parsers import expat

import numpy as np

from tagger.arrays import Longs
from tagger.corpus.parsing import Cut
from tagger.corpus.sources import BLOCK_BYTES
from tagger.errors import CorpusError
from tagger.formats.markup import CLOSES, OPENS, STANDS_ALONE, Markup, attribute, escaped
from tagger.limits import MAX_ENTITY_CHARACTERS, MAX_SENTENCE_BYTES

# Names from TEI, HTML, JATS and DocBook. Any other element is inline if text stands beside it.
PARAGRAPHS = {
    "p",
    "para",
    "ab",
    "head",
    "l",
    "s",
    "u",
    "li",
    "item",
    "cell",
    "td",
    "th",
    "dd",
    "dt",
}
PARAGRAPHS |= {"h1", "h2", "h3", "h4", "h5", "h6", "caption", "speaker", "note", "footnote", "fn"}
DOCUMENTS = {"TEI", "text", "doc", "document", "article"}
BLOCKS = PARAGRAPHS | DOCUMENTS | {"div", "sec", "section", "body", "lg", "sp", "list", "ul", "ol"}
BLOCKS |= {"table", "row", "tr", "figure", "blockquote", "pre", "hr", "front", "back"}
INLINE = {"hi", "emph", "em", "i", "b", "strong", "span", "a", "sub", "sup", "italic", "bold", "w"}
INLINE |= {"pc", "lb", "pb", "cb", "br", "milestone", "anchor", "gap"}
LINE_BREAKS = {"lb", "pb", "cb", "br"}
UNTAGGED = {"teiHeader", "script", "style"}
# Each is a second reading of the text beside it.
ALTERNATIVES = {"choice", "app"}
# Markup waits for the next text, but not without end.
MAX_HELD_MARKUP = 50_000
_REFERENCE = re.compile(r"&([^\s&;#]+);")


class Extract(NamedTuple):
    """Whole sentences of the file's text. A blank line stands between blocks."""

    text: str
    markup: list[Markup]
    # [run, 4]: where each run of text starts in `text`, starts and ends in the file; its size.
    runs: Longs
    # Where in `text` each document starts, and its name. The first may have begun earlier.
    documents: list[tuple[int, str]]
    continues_document: bool
    opens_paragraph: bool
    # How many of the file's own <s> elements are open at the start.
    sentence_depth: int
    line: int


@dataclass(slots=True)
class _Element:
    name: str
    is_inline: bool
    # Whether it has text of its own, so that its children are inline.
    is_mixed: bool
    document: str
    children: int = 0


class XmlReader:
    """Feed it the file, and take extracts. Positions in the text count from its very start."""

    def __init__(self, source: str, title: str) -> None:
        self._source = source
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.CommentHandler = self._characters, self._comment
        parser.ProcessingInstructionHandler = self._instruction
        parser.EntityDeclHandler, parser.SkippedEntityHandler = self._declare, self._undeclared
        parser.ExternalEntityRefHandler = self._external
        self._entity_sizes: dict[str, int] = {}
        self._open = [_Element("", False, False, title)]
        # The bytes that runs may yet point into, and the bytes and characters before them.
        self._raw, self._raw_start, self._raw_characters = bytearray(), 0, 0
        self._parts: list[str] = []
        self._start_position = self._position = self._expanded = 0
        self._markup: list[Markup] = []
        self._runs: list[tuple[int, int, int, int]] = []
        self._documents = [(0, title)]
        self._document = title
        self._opens_paragraph, self._sentence_depth, self._line = True, 0, 1
        # The position and the count of markup at the last break between blocks.
        self._last_break = 0, 0
        # White space since the last text, which counts only if text of the same block follows.
        self._space = ""
        self._joins = False
        # If a block has ended since then: the count of markup at that point, and the element
        # that would show it to have been inline by having text of its own next.
        self._break: tuple[int, _Element | None] | None = None
        # The markup of an element that is left untagged, and its depth.
        self._untagged: list[str] = []
        self._untagged_depth = 0
        self._just_opened = False

    def feed(self, block: bytes, final: bool = False) -> None:
        self._raw += block
        try:
            self._parser.Parse(block, final)
        except expat.ExpatError as error:
            raise CorpusError(
                f"{self._source}:{error.lineno}: the XML is malformed: "
                f"{expat.ErrorString(error.code)}. Mend it; if it is not UTF-8, name its encoding "
                "with --encoding; or if it is not XML, name its format with --from"
            ) from None
        if (
            self._position - self._start_position > MAX_SENTENCE_BYTES
            or len(self._raw) > 2 * MAX_SENTENCE_BYTES
        ):
            self._refuse(f"no sentence ends in {MAX_SENTENCE_BYTES >> 20} MB; break it up")

    def extracts(self, cut: Cut, final: bool = False) -> Iterator[Extract]:
        """What is ready: up to the last block's end, or in a long block, its last sentence's."""
        if final:
            yield self._take(self._position, len(self._markup), True)
            return
        if self._break and self._break[1] is None and len(self._markup) > MAX_HELD_MARKUP:
            self._end_block()
        position, count = self._last_break
        has_words = bool(self._runs) and max(self._runs[0][0], self._start_position) < position
        if has_words or count > MAX_HELD_MARKUP:
            yield self._take(position, count, True)
        elif self._position - self._start_position > 2 * BLOCK_BYTES:
            data = "".join(self._parts).encode()
            if end := self._start_position + len(data[: cut(data)].decode()):
                count = bisect_left(self._markup, end, key=lambda markup: markup.position)
                if end > self._start_position:
                    yield self._take(end, count, False)

    def _take(self, end: int, count: int, ends_block: bool) -> Extract:
        start, text = self._start_position, "".join(self._parts)
        markup = [item._replace(position=item.position - start) for item in self._markup[:count]]
        runs = np.array(self._runs, np.int64).reshape(-1, 4)
        kept = (
            bisect_left(self._runs, (end,))
            if ends_block
            else max(0, bisect_left(self._runs, (end + 1,)) - 1)
        )
        codes = np.frombuffer(bytes(self._raw), np.uint8)
        continuations = np.flatnonzero(codes & 0xC0 == 0x80)
        runs[:, 0] -= start
        runs[:, 1:3] -= self._raw_start
        runs[:, 1:3] += self._raw_characters - np.searchsorted(continuations, runs[:, 1:3])
        documents = [
            (max(0, at - start), name) for at, name in self._documents if at < end or at == start
        ]
        extract = Extract(
            text[: end - start],
            markup,
            runs,
            documents,
            self._documents[0][0] < 0,
            self._opens_paragraph,
            self._sentence_depth,
            self._line,
        )
        self._sentence_depth += sum(item.sentences for item in markup)
        # A document has begun once it has had a word.
        begun = self._documents[0][0] < 0 or len(documents) > 1 or bool(extract.text.strip())
        self._documents[: len(documents)] = [(-1 if begun else end, documents[-1][1])]
        self._parts, self._start_position = [text[end - start :]], end
        del self._markup[:count], self._runs[:kept]
        self._last_break, self._opens_paragraph = (end, 0), ends_block
        if self._break:
            self._break = max(0, self._break[0] - count), self._break[1]
        needed = self._runs[0][1] if self._runs else self._parser.CurrentByteIndex
        passed = max(0, min(needed - self._raw_start, len(self._raw)))
        self._line += self._raw.count(b"\n", 0, passed)
        self._raw_characters += passed - int(np.searchsorted(continuations, passed))
        self._raw_start += passed
        del self._raw[:passed]
        return extract

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = "<" + name + "".join([attribute(*pair) for pair in attributes.items()]) + ">"
        parent, local = self._open[-1], name.rpartition(":")[2]
        parent.children += 1
        self._just_opened = True
        self._count(len(tag))
        in_html_head = local == "head" and parent.name == "html"
        is_variant = parent.name in ALTERNATIVES and parent.children > 1
        if self._untagged_depth or local in UNTAGGED or in_html_head or is_variant:
            self._untagged.append(tag)
            self._untagged_depth += 1
            return
        is_inline = local not in BLOCKS and (local in INLINE or parent.is_mixed)
        identity = attributes.get("id") or attributes.get("xml:id")
        is_record = len(self._open) <= 2 and local not in BLOCKS and not is_inline
        document = identity if identity and (local in DOCUMENTS or is_record) else parent.document
        self._open.append(_Element(local, is_inline, is_inline or local in PARAGRAPHS, document))
        if not is_inline:
            self._break = len(self._markup), None
        elif local in LINE_BREAKS:
            self._joins = attributes.get("break") == "no"
            self._space = "\n"
        self._markup.append(Markup(self._position, OPENS, tag, not is_inline, local == "s"))

    def _end(self, name: str) -> None:
        is_empty, self._just_opened = self._just_opened, False
        if self._untagged_depth:
            self._untagged.append(self._untagged.pop()[:-1] + "/>" if is_empty else f"</{name}>")
            self._untagged_depth -= 1
            if not self._untagged_depth:
                self._add_alone("".join(self._untagged))
                self._untagged.clear()
            return
        element = self._open.pop()
        is_block = element.name in BLOCKS
        if is_empty and self._markup:
            position, _, tag, breaks, _ = self._markup.pop()
            self._markup.append(Markup(position, STANDS_ALONE, tag[:-1] + "/>", breaks))
        else:
            sentences = -(element.name == "s")
            self._markup.append(Markup(self._position, CLOSES, f"</{name}>", is_block, sentences))
        if not element.is_inline:
            is_sure = is_block or (self._break is not None and self._break[1] is None)
            self._break = len(self._markup), None if is_sure else self._open[-1]

    def _characters(self, text: str) -> None:
        if self._untagged_depth:
            self._just_opened = False
            self._count(len(text))
            self._untagged.append(escaped(text).replace("\n", "&#10;").replace("\t", "&#9;"))
            return
        words = text.strip()
        if not words:
            # The layout around tags makes no blank line.
            after_tag = self._markup and self._markup[-1].position >= self._position
            if not (after_tag and "\n" in self._space):
                self._space = (self._space + text)[-100:]
            return
        self._just_opened = False
        self._count(len(text))
        element, indent = self._open[-1], text.index(words[0])
        if self._break and self._break[1] is not element:
            self._end_block()
        elif not self._joins and (self._space or indent) and self._position > self._last_break[0]:
            self._append(self._space + text[:indent])
        if element.document != self._document:
            self._document = element.document
            self._documents.append((self._position, element.document))
        start = self._parser.CurrentByteIndex
        at = start - self._raw_start
        if self._raw.startswith(b"&", at) and (
            text == "&" or not self._raw.startswith(text.encode(), at)
        ):
            end = max(start + 1, self._raw_start + self._raw.find(b";", at, at + 100) + 1)
        else:
            start += len(text[:indent].encode())
            end = start + len(words.encode())
        self._runs.append((self._position, start, end, len(words)))
        self._append(words)
        self._space, self._break, self._joins = text[indent + len(words) :], None, False
        element.is_mixed = True

    def _end_block(self) -> None:
        assert self._break is not None
        count = self._break[0]
        self._append("\n\n")
        self._markup[count:] = [
            item._replace(position=self._position) for item in self._markup[count:]
        ]
        self._last_break, self._break, self._space = (self._position, count), None, ""

    def _append(self, text: str) -> None:
        self._parts.append(text)
        self._position += len(text)

    def _comment(self, text: str) -> None:
        self._add_alone(f"<!--{text}-->")

    def _instruction(self, target: str, text: str) -> None:
        self._add_alone(f"<?{target} {text}?>")

    def _add_alone(self, line: str) -> None:
        line, self._just_opened = re.sub(r"[\r\n\t]", " ", line), False
        self._count(len(line))
        if self._untagged_depth:
            self._untagged.append(line)
        else:
            self._markup.append(Markup(self._position, STANDS_ALONE, line))

    def _count(self, characters: int) -> None:
        self._expanded += characters
        if self._entity_sizes and self._expanded > 10 * (
            MAX_ENTITY_CHARACTERS + self._parser.CurrentByteIndex
        ):
            self._refuse("its entities expand to many times its size; write their text out")

    def _declare(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        """An entity that is named before it is declared has a size of 0 until then."""
        sizes = self._entity_sizes
        if is_parameter or value is None:
            return
        is_late = name in sizes and "&" in value and name not in ("amp", "lt", "gt", "quot", "apos")
        sizes[name] = len(value) + sum(sizes.setdefault(n, 0) for n in _REFERENCE.findall(value))
        if sizes[name] > MAX_ENTITY_CHARACTERS or is_late:
            self._refuse(
                f"the entity &{name}; may expand to over {MAX_ENTITY_CHARACTERS:,} characters; "
                "write its text out"
            )

    def _undeclared(self, name: str, is_parameter: bool) -> None:
        """An external DTD is not read, but the entities that it declares are mostly HTML's."""
        if not is_parameter:
            if f"{name};" not in html5:
                self._refuse(f"the entity &{name}; is not declared in this file; declare it here")
            self._characters(html5[f"{name};"])

    def _external(self, *_: object) -> NoReturn:
        self._refuse("external entities are never read; put this one's text in the file")

    def _refuse(self, cause: str) -> NoReturn:
        raise CorpusError(f"{self._source}:{self._parser.CurrentLineNumber}: {cause}")
