"""Turn a chunk in any format into a batch."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from tagger.arrays import Flags, Ints
from tagger.corpus.batch import Batch, Multiword, Spans
from tagger.corpus.chunks import Chunk, no_tokenizer
from tagger.corpus.scan import (
    MalformedLine,
    field,
    last_separators,
    scan_conllu,
    scan_tokens,
    scan_vertical,
)
from tagger.corpus.splice import choose, emptied, respell, weave
from tagger.corpus.tag_column import TagColumn, check_column, conllu_column
from tagger.errors import CorpusError
from tagger.limits import MAX_TOKEN_BYTES

CONLLU_NUMBERS = {"upos": 4, "xpos": 5, "upos+feats": 4}
FORM, FEATS, MISC = 2, 6, 10
ENTITY = r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});"
# A no-break space parts tokens like any other, except between the digits of one number.
INVISIBLE_SPACE = rb"\xc2\xa0(?:(?!\d)|(?<!\d..))|\xef\xbb\xbf"
# A number such as 20 000, which a tokeniser may take for one word.
SPACED_NUMBER = rb"(?:\d[\d.,]* ){1,9}\d\S*"


class Tokenizer(Protocol):
    """What the reader needs in order to split running text."""

    def cut(self, data: bytes, /) -> int:
        """The last place in `data` at which a sentence surely ends, or 0."""

    def tokenize(self, data: bytes, offset: int, /) -> Batch:
        """Split whole sentences that start `offset` characters into their file."""


@dataclass(frozen=True)
class CorpusBatch(Batch):
    """A batch that knows where it came from."""

    chunk: Chunk | None = None
    # Where each word stands in the chunk: its whole line, in `conllu` and `vertical`.
    places: Spans | None = None
    # The CoNLL-U column of the tags. None for other formats.
    column: TagColumn = None
    # The words of a `slash` file that lack a separator, a word or a tag.
    dirt: Ints | None = None
    # For each sentence of `jsonl`, the members that tagging leaves alone.
    extras: Spans | None = None
    # How many sentences came before, where there is no chunk.
    skipped: int = 0

    def locate(self, word: int) -> str:
        if self.chunk is None:
            return f"sentence {self.skipped + np.searchsorted(self.bounds, word, side='right')}"
        if self.places is not None:
            return self.chunk.locate(self.places.starts[word])
        assert self.offsets is not None
        before = self.chunk.data.decode()[: self.offsets[word, 0] - self.chunk.offset]
        return self.chunk.locate(len(before.encode()))


def parse(
    chunk: Chunk,
    column: TagColumn = None,
    with_tags: bool = True,
    tokenizer: Tokenizer | None = None,
) -> CorpusBatch:
    """Find the chunk's words, and its tags if it has any and they are wanted."""
    match chunk.format:
        case "text":
            if tokenizer is None:
                raise no_tokenizer(chunk.source)
            found = tokenizer.tokenize(chunk.data, chunk.offset)
            spacing = found.joined, found.multiwords, found.offsets
            return CorpusBatch(found.words, found.bounds, None, *spacing, chunk=chunk)
        case "tokens":
            batch = _parse_tokens(chunk)
        case "slash":
            batch = _parse_slash(chunk)
        case "vertical":
            batch = _parse_vertical(chunk, column, with_tags)
        case "conllu":
            batch = _parse_conllu(chunk, column, with_tags)
        case _:
            from tagger.corpus.jsonl import parse_jsonl

            batch = parse_jsonl(chunk)
    _check_lengths(batch)
    if batch.tags is None:
        return batch
    return replace(batch, tags=emptied(batch.tags, is_blank(batch.tags)) if with_tags else None)


def _check_lengths(batch: CorpusBatch) -> None:
    lengths = batch.words.ends - batch.words.starts
    if lengths.min(initial=1) == 0:
        raise CorpusError(f"{batch.locate(int(lengths.argmin()))}: the word is empty")
    if lengths.max(initial=0) > MAX_TOKEN_BYTES:
        raise CorpusError(
            f"{batch.locate(int(lengths.argmax()))}: a word is longer than {MAX_TOKEN_BYTES:,} "
            "bytes; remove it, or name the file's format with --from"
        )


def is_blank(fields: Spans) -> Flags:
    """Whether each field is empty or `_`."""
    lengths = fields.ends - fields.starts
    if not fields.data:
        return lengths == 0
    first = np.frombuffer(fields.data, np.uint8).take(fields.starts, mode="clip")
    return (lengths == 0) | ((lengths == 1) & (first == ord("_")))


def may_hide_spaces(data: bytes) -> bool:
    """A quick test for INVISIBLE_SPACE: one byte is much faster to search for than two."""
    return (b"\xa0" in data and b"\xc2\xa0" in data) or (b"\xef" in data and BOM_UTF8 in data)


def _parse_tokens(chunk: Chunk) -> CorpusBatch:
    data = chunk.data
    if may_hide_spaces(data):
        data = re.sub(INVISIBLE_SPACE, lambda space: b" " * len(space[0]), data)
    starts, ends, bounds = scan_tokens(data)
    words = Spans(data, starts, ends)
    return CorpusBatch(words, bounds, chunk=chunk, places=words)


def _digit_groups(tokens: Spans, separators: Ints) -> list[int]:
    """The untagged tokens that belong to the next one, as 20 does in `20 000/NUM`."""
    untagged = np.flatnonzero(separators < tokens.starts).tolist()
    if not untagged:
        return []
    number = re.compile(SPACED_NUMBER + rb"/\S")
    return [token for token in untagged if number.match(tokens.data, tokens.starts[token])]


def _parse_slash(chunk: Chunk) -> CorpusBatch:
    batch = _parse_tokens(chunk)
    marks = last_separators(batch.words, ord(chunk.layout.separator))
    if groups := _digit_groups(batch.words, marks):
        tokens = batch.words
        starts, ends = np.delete(tokens.starts, np.add(groups, 1)), np.delete(tokens.ends, groups)
        tokens = Spans(tokens.data, starts, ends)
        bounds = batch.bounds - np.searchsorted(groups, batch.bounds).astype(np.int32)
        batch = replace(batch, words=tokens, bounds=bounds, places=tokens)
        marks = np.delete(marks, groups)
    data, starts, ends = batch.words.data, batch.words.starts, batch.words.ends
    # A token that is not a word and a tag stays whole, as a word with no tag.
    clean = (marks > starts) & (marks < ends - 1)
    tag_data = data.upper() if chunk.layout.upper_tags else data
    return replace(
        batch,
        words=Spans(data, starts, np.where(clean, marks, ends)),
        tags=Spans(tag_data, np.where(clean, marks + 1, ends), ends),
        dirt=np.flatnonzero(~clean).astype(np.int32),
    )


def _parse_vertical(chunk: Chunk, column: TagColumn, with_tags: bool) -> CorpusBatch:
    lines, bounds, joined = scan_vertical(chunk.data)
    separator = ord(chunk.layout.separator)
    words = respell(field(lines, 1, separator), b"&", _expand_entities)
    number = check_column(column)
    tags = field(lines, number if isinstance(number, int) else 2, separator) if with_tags else None
    return CorpusBatch(
        words, bounds, tags, joined if joined.any() else None, chunk=chunk, places=lines
    )


def _expand_entities(word: str) -> str:
    if ";" not in word:
        return word
    from html import unescape

    return re.sub(ENTITY, lambda entity: unescape(entity[0]) or entity[0], word)


def _parse_conllu(chunk: Chunk, column: TagColumn, with_tags: bool) -> CorpusBatch:
    try:
        (lines, bounds, joined), ranges = scan_conllu(chunk.data)
    except MalformedLine as error:
        position, cause = error.args
        raise CorpusError(
            f"{chunk.locate(position)}: {cause}. Mend the line, "
            "or if the file is not CoNLL-U, name its format with --from"
        ) from None
    firsts, stops, starts, ends = ranges.T
    forms = field(Spans(chunk.data, starts, ends), FORM).strings()
    multiwords = list(map(Multiword, firsts.tolist(), stops.tolist(), forms))
    column = conllu_column(column) if with_tags else None
    tags = None if column is None else _conllu_tags(lines, column)
    words = field(lines, FORM)
    return CorpusBatch(
        words, bounds, tags, joined, multiwords, chunk=chunk, places=lines, column=column
    )


def conllu_number(column: str | int) -> int:
    """The number of a CoNLL-U column; for upos+feats, that of its first half."""
    return column if isinstance(column, int) else CONLLU_NUMBERS[column]


def _conllu_tags(lines: Spans, column: str | int) -> Spans:
    tags = field(lines, conllu_number(column))
    if column != "upos+feats":
        return tags
    features = field(lines, FEATS)
    bare = is_blank(tags) | is_blank(features)
    return weave(tags, choose(bare, "|", ""), emptied(features, bare))
