"""`tokens`: a sentence a line, with spaces between its words."""

import re
from codecs import BOM_UTF8

from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.chunks import Head
from tagger.corpus.documents import is_last
from tagger.corpus.parsing import Chunk, CorpusBatch, Parser, Wanted
from tagger.corpus.splice import choose, containing, take, weave
from tagger.corpus.tag_column import TagColumn
from tagger.formats.base import Format, Options, Piece
from tagger.formats.cells import check_cells, refuse_words
from tagger.formats.evidence import ends_in_attached_stop, has_attached_punctuation
from tagger.formats.scan import scan_tokens

SPACES = " \t\n\r\v\f"
# A no-break space parts tokens like any other, except between the digits of one number.
_INVISIBLE_SPACE = rb"\xc2\xa0(?:(?!\d)|(?<!\d..))|\xef\xbb\xbf"
# So many lines with no punctuation at all have been cleaned, and are sentences.
_MANY_LINES = 100


class TokensParser(Parser):
    format = "tokens"
    has_tags = False

    def parse(self, chunk: Chunk, wanted: Wanted) -> CorpusBatch:
        return split_at_spaces(chunk.data, chunk)


def split_at_spaces(data: bytes, chunk: Chunk) -> CorpusBatch:
    """`data` is the chunk's, perhaps with some parts blanked out."""
    if _may_hide_spaces(data):
        data = re.sub(_INVISIBLE_SPACE, lambda space: b" " * len(space[0]), data)
    starts, ends, bounds = scan_tokens(data)
    words = Spans(data, starts, ends)
    return CorpusBatch(words, bounds, chunk=chunk, places=words)


def _may_hide_spaces(data: bytes) -> bool:
    """One byte is much faster to search for than two."""
    return (b"\xa0" in data and b"\xc2\xa0" in data) or (b"\xef" in data and BOM_UTF8 in data)


def _resembles(head: Head, options: Options) -> bool:
    detached = attached = lines = 0
    bare = True
    for row in map(str.strip, head.lines()):
        if not row:
            if lines and not detached and not options.expects_tags:
                return False
            continue
        # French sets a space before ! and ?, so only full stops and commas are evidence.
        tokens = re.sub(r"(^|\s)\.(\s+\.)+(?!\S)", " ", row).split()
        detached += tokens.count(".") + tokens.count(",")
        attached += sum(map(has_attached_punctuation, tokens)) + ends_in_attached_stop(row)
        if attached > detached / 4:
            return False
        lines += 1
        bare = bare and "".join(row.split()).isalnum()
        if detached >= _MANY_LINES:
            break
    if bare:
        return lines >= (2 if options.expects_tags else _MANY_LINES)
    return detached > lines / 3


def check_spaceless(batch: CorpusBatch, packed: Spans, to: str, allowed: bytes = rb"(?!)") -> None:
    """Refuse words that would read back as several, unless they match `allowed`.

    `packed` are the words without what lay between them, so that one search clears them all.
    """
    if any(space in packed.data for space in SPACES.encode()) or 0 in packed.ends - packed.starts:
        check_cells(batch, to, SPACES.replace(" ", "").encode())
        rows = containing(packed, b" ")
        spaced = take(packed, rows).strings()
        refuse_words(batch, rows[[not re.fullmatch(allowed, w.encode()) for w in spaced]], to)
    if _may_hide_spaces(packed.data):
        rows = containing(packed, b"\xa0\xef")
        hiding = [re.search(_INVISIBLE_SPACE, w.encode()) for w in take(packed, rows).strings()]
        refuse_words(batch, rows[list(map(bool, hiding))], to)


def _write(batch: CorpusBatch, tagging: Tagging, column: TagColumn) -> Piece:
    if not isinstance(batch.parser, TokensParser):
        check_spaceless(batch, weave(batch.words), "tokens")
    return Piece(weave(batch.words, choose(is_last(batch), " ", "\n")).data)


TOKENS = Format(
    "tokens",
    ("tokens", "tok"),
    lambda head, options: TokensParser(),
    write=_write,
    resembles=_resembles,
)
