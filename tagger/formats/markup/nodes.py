"""Take XML or HTML apart, as it arrives, into tags and pieces of text."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NoReturn
from xml.parsers import expat

from tagger.corpus.sources import Blocks
from tagger.errors import CorpusError
from tagger.formats.cells import escaped
from tagger.formats.markup.vocabulary import HTML, WORDS, Role, Vocabulary, vocabulary_of
from tagger.limits import MAX_ENTITY_CHARACTERS, MAX_SENTENCE_BYTES

OPENS, CLOSES, EMPTY, COMMENT, TEXT = range(5)
# How many characters past a tag may show what its element is.
LOOKAHEAD = 50_000
# Thai, Lao, Burmese, Khmer, Chinese and Japanese, which put no spaces between words.
UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uff00-\uffef]"
# In HTML a line break is a space, except in those scripts.
_LINE_BREAK = rf"[\r\n](?<!{UNSPACED}[\r\n])(?<!{UNSPACED}\r\n)"
# XML can hold no other control character, even as a reference.
_IN_VALUES = dict.fromkeys([*range(32), 0xFFFE, 0xFFFF], " ")
_IN_VALUES |= str.maketrans({'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"})
_REFERENCE = re.compile(r"&([^\s&;#]+);")
_AMPERSAND = ord("&")
_ATTRIBUTE = r"""(?s)(?<=\s)([^\s=]++)\s*=\s*(["'])(.*?)\2"""
_PREDEFINED = ("amp", "lt", "gt", "quot", "apos")
_VOID = {*"area base br col embed hr img input link meta param source track wbr".split()}  # noqa: SIM905


def escaped_value(value: str) -> str:
    return escaped(value).translate(_IN_VALUES)


def start_tag(name: str, attributes: Mapping[str, str], empty: bool = False) -> str:
    if not (attributes or empty):
        return f"<{name}>"
    written = [f' {key}="{escaped_value(value)}"' for key, value in attributes.items()]
    return f"<{name}{''.join(written)}{'/' * empty}>"


@dataclass(slots=True, eq=False)
class Element:
    name: str
    # Without any prefix.
    local: str
    attributes: dict[str, str]
    parent: "Element | None" = None
    vocabulary: Vocabulary | None = None
    role: str | None = None
    # The nearest <w> or <pc>, which may be itself; and the words in it that are not written out.
    word: "Element | None" = None
    parts: tuple["Element", ...] = ()
    # The element whose document it is in, once that is known.
    document: "Element | None" = None
    children: int = 0
    # Where in the file its own text starts, and where any that follows it on the same line does.
    text_start: int = 2**62
    tail_start: int = 2**62
    # What a TEI header says of a <text>.
    facts: dict[str, str] | None = None

    @property
    def is_root(self) -> bool:
        return self.parent is not None and self.parent.parent is None


@dataclass(slots=True, eq=False)
class Node:
    """A tag, a comment or instruction as it is written, or a piece of an element's text."""

    kind: int
    element: Element
    text: str
    # Where it stands in the file, in characters. Only text has an end.
    start: int
    end: int
    line: int
    # Its place among its extract's nodes; and in the running text, once it has been read.
    index: int = 0
    position: int = -1

    def written(self) -> str:
        if self.kind == TEXT:
            return escaped(self.text).replace("\r", "&#13;")
        if self.kind == OPENS or self.kind == EMPTY:
            return start_tag(self.element.name, self.element.attributes, self.kind == EMPTY)
        return f"</{self.element.name}>" if self.kind == CLOSES else self.text


def sentence_step(node: Node) -> int:
    """1 if a node opens an <s> of the file's own, and -1 if it closes one."""
    return (node.element.role == Role.SENTENCE) * ((node.kind == OPENS) - (node.kind == CLOSES))


class _Tree:
    """Makes nodes of a parser's events, and holds each until LOOKAHEAD more has been seen."""

    def __init__(self, vocabulary: Vocabulary | None = None) -> None:
        self.current = Element("", "", {}, vocabulary=vocabulary)
        self._held: list[Node] = []
        self._just_closed: Element | None = None

    def open(self, name: str, attributes: dict[str, str], start: int, line: int) -> None:
        parent, local = self.current, name.rpartition(":")[2]
        vocabulary = parent.vocabulary
        if attributes or vocabulary is None or local == "TEI":
            vocabulary = vocabulary_of(name, attributes, vocabulary)
        parent.children += 1
        is_variant = parent.children > 1 and parent.local in vocabulary.alternatives
        skipped = is_variant or parent.role == Role.SKIPPED
        role = Role.SKIPPED if skipped else vocabulary.roles.get(local)
        element = Element(name, local, attributes, parent, vocabulary, role, parent.word)
        if local in WORDS and not skipped:
            element.word = element
            if parent.word and "norm" in attributes:
                parent.word.parts += (element,)
        self.current, self._just_closed = element, None
        self._held.append(Node(OPENS, element, "", start, start, line))

    def close(self, start: int, line: int) -> None:
        element = self._just_closed = self.current
        if self._held[-1].kind == OPENS:
            self._held[-1].kind = EMPTY
        else:
            self._held.append(Node(CLOSES, element, "", start, start, line))
        self.current = element.parent or element

    def add(self, kind: int, text: str, start: int, end: int, line: int) -> None:
        if kind == TEXT and not text.isspace():
            # The text of a <w> counts as its parent's own.
            owner = (self.current.word and self.current.word.parent) or self.current
            owner.text_start = min(owner.text_start, start)
            if self._just_closed:
                self._just_closed.tail_start = start
        if text != " ":
            self._just_closed = None
        self._held.append(Node(kind, self.current, text, start, end, line))

    def release(self, final: bool) -> list[Node]:
        held, count = self._held, len(self._held)
        if held and not final:
            count = bisect_left(held, held[-1].start - LOOKAHEAD, key=lambda node: node.start)
        self._held = held[count:]
        return held[:count]


def xml_nodes(blocks: Blocks, source: str) -> Iterator[tuple[list[Node], int]]:
    """The nodes of a file in UTF-8, some at a time, with how far into it the reading has come."""
    reader, position = _XmlReader(source), None
    for block, position in blocks:
        yield reader.feed(block, False), position
    if position is not None:
        yield reader.feed(b"", True), position


class _XmlReader:
    """Nothing outside the file is read, and entities and defaults may enlarge it only so far."""

    def __init__(self, source: str) -> None:
        self._source, self._tree = source, _Tree()
        self._line = 1
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler, parser.CharacterDataHandler = self._start, self._text
        parser.EndElementHandler = lambda _: self._tree.close(self._here(0), self._line)
        parser.CommentHandler = lambda text: self._comment(f"<!--{text}-->")
        parser.ProcessingInstructionHandler = lambda name, text: self._comment(f"<?{name} {text}?>")
        parser.StartDoctypeDeclHandler, parser.EntityDeclHandler = self._doctype, self._declare
        parser.SkippedEntityHandler = self._skipped
        parser.ExternalEntityRefHandler = lambda *_: self._refuse(
            "external entities are never read; put this one's text in the file"
        )
        # How many more characters the events may stand for.
        self._allowed, self._has_doctype = 10 * MAX_ENTITY_CHARACTERS, False
        self._entities: dict[str, str] = {}
        self._entity_sizes: dict[str, int] = {}
        # The bytes from `_raw_start` on. The latest event is at `_at` in them, and on `_line`.
        self._raw, self._raw_start, self._at, self._characters = b"", 0, 0, 0

    def feed(self, block: bytes, final: bool) -> list[Node]:
        self._raw_start += self._at
        self._raw, self._at = self._raw[self._at :] + block, 0
        self._allowed += 10 * len(block)
        if len(self._raw) > MAX_SENTENCE_BYTES:
            self._refuse(f"a tag or comment is over {MAX_SENTENCE_BYTES >> 20} MB long; remove it")
        try:
            self._parser.Parse(block, final)
        except expat.ExpatError as error:
            raise CorpusError(
                f"{self._source}:{error.lineno}: the XML is malformed: "
                f"{expat.ErrorString(error.code)}. Mend it; if it is not UTF-8, name its encoding "
                "with --encoding; or if it is not XML, name its format with --from, such as html"
            ) from None
        return self._tree.release(final)

    def _here(self, size: int) -> int:
        """Move on to the current event, which stands for `size` characters, and say where it is."""
        at = self._parser.CurrentByteIndex - self._raw_start
        self._characters += len(self._raw[self._at : at].decode())
        self._at, self._line = at, self._parser.CurrentLineNumber
        self._allowed -= size
        if self._allowed < 0:
            self._refuse("its entities and defaults expand to many times its size; write them out")
        return self._characters

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        size = sum(map(len, (name, *attributes, *attributes.values()))) if self._has_doctype else 0
        start = self._here(size)
        if self._has_doctype and attributes:
            self._restore_entities(attributes)
        self._tree.open(name, attributes, start, self._line)

    def _restore_entities(self, attributes: dict[str, str]) -> None:
        """In a value, expat drops any entity that an external DTD might have declared."""
        from html import unescape

        tag = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*+""").match(self._raw, self._at)
        for key, _, value in re.findall(_ATTRIBUTE, tag[0].decode() if tag else ""):
            names = _REFERENCE.findall(value)
            if set(names).difference(_PREDEFINED, self._entities):
                self._here(sum(len(self._entity(name)) for name in names))
                value = _REFERENCE.sub(lambda name: escaped(self._entity(name[1])), value)
                attributes[key] = unescape(value)

    def _text(self, text: str) -> None:
        start, size, raw, at = self._here(len(text)), len(text), self._raw, self._at
        if raw[at] == _AMPERSAND and (text == "&" or not raw.startswith(text.encode(), at)):
            size = max(1, raw.find(b";", at, at + 100) + 1 - at)
        self._tree.add(TEXT, text, start, start + size, self._line)

    def _comment(self, written: str) -> None:
        start = self._here(len(written))
        self._tree.add(COMMENT, written, start, start, self._line)

    def _doctype(self, *_: object) -> None:
        self._has_doctype = True

    def _declare(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        """An entity that is named before it is declared has a size of 0 until then."""
        sizes = self._entity_sizes
        if is_parameter or value is None:
            return
        self._entities.setdefault(name, value)
        is_late = name in sizes and "&" in value and name not in _PREDEFINED
        sizes[name] = len(value) + sum(sizes.setdefault(n, 0) for n in _REFERENCE.findall(value))
        if sizes[name] > MAX_ENTITY_CHARACTERS or is_late:
            self._refuse(
                f"the entity &{name}; may expand to over {MAX_ENTITY_CHARACTERS:,} characters; "
                "write its text out"
            )

    def _skipped(self, name: str, is_parameter: bool) -> None:
        if not is_parameter:
            self._text(self._entity(name))

    def _entity(self, name: str) -> str:
        """An external DTD is not read, but the entities that it declares are mostly HTML's."""
        from html.entities import html5

        if (text := self._entities.get(name, html5.get(f"{name};"))) is None:
            self._refuse(f"the entity &{name}; is not declared in this file; declare it here")
        return text

    def _refuse(self, cause: str) -> NoReturn:
        raise CorpusError(f"{self._source}:{self._parser.CurrentLineNumber}: {cause}")


def html_nodes(page: str, source: str) -> list[Node]:
    """The nodes of a whole page. Elements that it leaves open are closed, so that they nest."""
    from html import unescape
    from html.parser import HTMLParser

    tree, opened = _Tree(HTML), dict[str, int]()
    line_starts = [0, *(end.end() for end in re.finditer("\n", page))]

    class Reader(HTMLParser):
        def here(self) -> tuple[int, int]:
            line, column = self.getpos()
            return line_starts[line - 1] + column, line

        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            name = _xml_name(tag)
            if name == tree.current.name and tree.current.role == Role.PARAGRAPH:
                self.handle_endtag(tag)
            values = {_xml_name(key): unescape((v or "").replace("\0", "&")) for key, v in attrs}
            tree.open(name, values, *self.here())
            opened[name] = opened.get(name, 0) + 1
            if name in _VOID:
                self.handle_endtag(tag)

        def handle_endtag(self, tag: str) -> None:
            name, closed = _xml_name(tag), ""
            if name == "p" and not opened.get(name):
                self.handle_starttag(tag, [])
            while opened.get(name) and closed != name:
                opened[closed := tree.current.name] -= 1
                tree.close(*self.here())

        def handle_data(self, data: str) -> None:
            start, line = self.here()
            data = data if opened.get("pre") else re.sub(_LINE_BREAK, " ", data)
            for piece in re.findall(r"\0#?\w*;?|[^\0]+", data):
                text = unescape(piece.replace("\0", "&").replace("\1", "<"))
                tree.add(TEXT, text, start, start := start + len(piece), line)

    try:
        # References are hidden from the parser, which would not say how long they were.
        # So is each < that no > follows, since it would search for one every time.
        body, end, tail = page.translate({0: " ", 1: " ", ord("&"): "\0"}).rpartition(">")
        (reader := Reader()).feed(body + end + tail.replace("<", "\1"))
        reader.close()
    except AssertionError as error:
        raise CorpusError(f"{source}:{reader.here()[1]}: the HTML is malformed: {error}") from None
    while tree.current.parent:
        tree.close(*reader.here())
    return tree.release(True)


def _xml_name(name: str) -> str:
    return re.sub(r"^(?![a-z])|[^a-z0-9_.-]", "_", name)
