"""Write tagged batches in any format.

Batches are rendered apart, perhaps in parallel, as pieces. `join_pieces` then does the little
that depends on order, so that the output is the same wherever the input was cut.
"""

import dataclasses
import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from tagger.arrays import Longs
from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.documents import multiword_ranges
from tagger.corpus.parsing import CorpusBatch, Parser
from tagger.corpus.sources import Source
from tagger.corpus.splice import Column, choose, distinct, grouped, replace, take, weave
from tagger.corpus.tag_column import TagColumn
from tagger.errors import CorpusError
from tagger.files import StrPath, without_compression
from tagger.formats.base import Format, Piece
from tagger.formats.cells import alternatives
from tagger.formats.reader import Corpus
from tagger.formats.registry import BINARY, FORMATS, extension_of, find_format, format_of_name

# Text under one of these names would fail whoever opened it next.
_NOT_TEXT = r"xls[xm]?|od[st]|docx?|rtf|pdf|epub|parquet|feather|arrow|sqlite|db|pkl|rds|sav|dta"


def default_output(parser: Parser, needs_room: bool = False) -> str:
    """What a parser's sources become, with room for more columns if need be."""
    return "vertical" if needs_room and not FORMATS[parser.output].holds else parser.output


def _usual_extension(format: Format) -> str:
    return f".{format.extensions[0]}" if format.extensions else ".txt"


def output_format(path: StrPath, to: str | None) -> str | None:
    """The format that `to` or else the extension names. One that cannot be honoured is refused."""
    extension, shown = extension_of(path), format_of_name(path)
    name = to or (shown.name if shown else None)
    is_binary = re.fullmatch(_NOT_TEXT, extension) or (shown and name in BINARY)
    if (is_binary and extension != name) or (name and not FORMATS[name].write):
        fitting = (f for f in FORMATS.values() if f.write and to in (None, f.name))
        choices = ", ".join(dict.fromkeys(map(_usual_extension, fitting)))
        raise CorpusError(f"{path}: cannot write {to or 'tags'} as .{extension}; use {choices}")
    return name


def render_piece(
    batch: CorpusBatch,
    tagging: Tagging,
    to: str | None = None,
    column: TagColumn = None,
    multiwords: str = "split",
) -> Piece:
    """Write a batch in the format `to`. `column` is the CoNLL-U column that takes the tags."""
    fields = batch.documents.fields if batch.documents else None
    needs = {
        "confidences": tagging.confidence is not None,
        "layers": bool(tagging.layers),
        "alternatives": bool(alternatives(tagging)),
        "kept columns": bool(fields and fields.kept),
    }
    to = to or default_output(batch.parser or Parser(), any(needs.values()))
    format = find_format(to, to_write=True)
    if need := next((n for n, has in needs.items() if has and n not in format.holds), None):
        *others, last = [other.name for other in FORMATS.values() if need in other.holds]
        raise CorpusError(f"{to} has no room for {need}; use --to {', '.join(others)} or {last}")
    # CoNLL-U has both the token and its words.
    if multiwords == "whole" and to != "conllu":
        batch, tagging = _with_whole_tokens(batch, tagging)
    assert format.write is not None
    opens_source = batch.chunk is not None and batch.chunk.offset == 0
    piece = format.write(dataclasses.replace(batch, column=column), tagging)
    return piece._replace(format=to, opens_source=opens_source)


def join_pieces(
    pieces: Iterable[Piece], several_sources: bool = False, to: str | None = None
) -> Iterator[bytes]:
    """The bytes of one output, whose pieces are all in one format: `to`, if there are none."""
    pieces = iter(pieces)
    if first := next(pieces, None):
        pieces, to = chain([first._replace(shares_output=several_sources)], pieces), first.format
    return FORMATS[to].join(pieces) if to else iter(())


def _with_whole_tokens(batch: CorpusBatch, tagging: Tagging) -> tuple[CorpusBatch, Tagging]:
    """Make one word of each multiword token, with a + between its words' tags and layers."""
    firsts, _, inside = multiword_ranges(batch)
    inside[firsts] = False
    kept, documents = np.flatnonzero(~inside), batch.documents
    edges = np.append(kept, len(inside))
    lasts, merged = edges[1:] - 1, np.searchsorted(kept, firsts)

    def joined(values: Column) -> Spans:
        return grouped(weave(choose(inside, "", "+"), values), edges)

    def spanned(offsets: Longs | None) -> Longs | None:
        return None if offsets is None else np.column_stack((offsets[kept, 0], offsets[lasts, 1]))

    def masked(values: Any, padding: int) -> Any:
        """The alternatives for a token's words are none for the token."""
        return None if values is None else np.where((lasts > kept)[:, None], padding, values[kept])

    names, tags = distinct(take(joined(choose(tagging.tags, *tagging.names)), merged))
    whole_tags = tagging.tags[kept]
    whole_tags[merged] = len(tagging.names) + tags
    confidence = tagging.confidence
    return dataclasses.replace(
        batch,
        words=replace(take(batch.words, kept), merged, [token.form for token in batch.multiwords]),
        bounds=np.searchsorted(kept, batch.bounds).astype(np.int32),
        joined=None if batch.joined is None else batch.joined[lasts],
        multiwords=(),
        offsets=spanned(batch.offsets),
        places=batch.places and take(batch.places, kept),
        source_lines=None if batch.source_lines is None else batch.source_lines[kept],
        documents=documents
        and dataclasses.replace(documents, positions=spanned(documents.positions), respelled=False),
    ), Tagging(
        [*tagging.names, *names],
        whole_tags,
        np.logical_or.reduceat(tagging.guessed, kept),
        None if confidence is None else np.multiply.reduceat(confidence, kept),
        masked(tagging.alternatives, -1),
        masked(tagging.alternative_probabilities, 0),
        {name: joined(values) for name, values in tagging.layers.items()},
    )


def result_paths(corpus: Corpus, folder: StrPath, to: str | None, needs_room: bool) -> list[str]:
    """A path for each source, laid out as the sources are below the folder that they share."""
    names = [os.path.abspath(_file_name(source)) for source in corpus.sources]
    try:
        root = os.path.commonpath([os.path.dirname(name) for name in names])
    except ValueError:
        raise CorpusError("the inputs are on different drives; tag each drive's apart") from None
    paths, owners = [], dict[str, str]()
    for shard, name in zip(corpus.shards(), names, strict=True):
        [source] = shard.sources
        name = without_compression(os.path.relpath(name, root))
        name += _added_extension(shard, name, to, needs_room)
        paths.append(os.path.join(folder, name))
        key = name.casefold() if sys.platform in ("darwin", "win32") else name
        if key in owners:
            raise CorpusError(
                f"{paths[-1]}: would be the result of both {owners[key]} and {source.name}; "
                "rename one, or leave it out"
            )
        owners[key] = source.name
    return paths


def _file_name(source: Source) -> str:
    """Windows allows no colon in a name, and `nltk:brown` has one."""
    return re.sub(r"^nltk:", "nltk-", source.name) if source.path else "stdin"


def _added_extension(shard: Corpus, name: str, to: str | None, needs_room: bool) -> str:
    """A result must not bear the extension of another format, or it would be misread."""
    shown = format_of_name(name)
    if to is None:
        if shown is None or shard.sources[0].once:
            return ""
        to = default_output(next(shard.chunks(len, apart=True)).parser, needs_room)
        if extension_of(name) in FORMATS[to].extensions:
            return ""
    return "" if shown is FORMATS[to] else _usual_extension(FORMATS[to])
