"""Tag files as a stream: chunks of bytes in, bytes out."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import takewhile
from typing import BinaryIO, NamedTuple

from tagger.corpus.documents import DocumentNames
from tagger.corpus.findings import Findings
from tagger.corpus.parsing import LAYERS, Chunk, parse
from tagger.corpus.tag_column import TagColumn, output_column
from tagger.decoding.engine import Engine
from tagger.decoding.foreign_text import foreign_text
from tagger.decoding.tagging import Request
from tagger.errors import TaggerError
from tagger.files import (
    StrPath,
    atomic_write,
    check_writable,
    is_folder,
    refuse_overwrite,
    whole_writer,
)
from tagger.formats.base import Piece, with_document_names
from tagger.formats.reader import Corpus, read_corpus
from tagger.formats.registry import BINARY, FORMATS, WITH_DOCUMENTS, extension_of, find_format
from tagger.formats.writer import (
    default_output,
    join_pieces,
    output_format,
    render_piece,
    result_paths,
)
from tagger.parallel import THIS_THREAD, Workers


class Job(NamedTuple):
    """All that a worker needs in order to tag any chunk."""

    tagger: Engine
    request: Request
    # The column that holds the tags to keep, and in CoNLL-U takes the new ones.
    column: TagColumn
    multiwords: str


class Order(NamedTuple):
    """A chunk and the format to write it in. An empty chunk marks the end of a source."""

    chunk: Chunk
    to: str | None


def as_corpus(inputs: StrPath | Iterable[StrPath] | Corpus) -> Corpus:
    if isinstance(inputs, Corpus):
        return inputs
    return read_corpus(inputs) if isinstance(inputs, str | os.PathLike) else read_corpus(*inputs)


def tag_files(
    tagger: Engine,
    corpus: Corpus,
    output: StrPath | BinaryIO,
    request: Request,
    to: str | None = None,
    workers: Workers = THIS_THREAD,
    protected: Iterable[str] = (),
    multiwords: str = "split",
) -> None:
    """Write to a stream, a file, or a folder of one result a source. See `Tagger.tag_files`.

    `protected` are files besides the corpus that no result may replace.
    """
    request.check()
    if multiwords not in ("split", "whole"):
        raise TaggerError(f"unknown choice of multiwords {multiwords!r}; choose split or whole")
    to = to and find_format(to, to_write=True).name
    inputs = [*(source.path for source in corpus.sources), *protected]
    job = Job(tagger, request, corpus.column, multiwords)
    if not isinstance(output, str | os.PathLike):
        if to in BINARY and getattr(output, "isatty", bool)():
            raise TaggerError(f"{to} cannot be shown on a terminal; name a file with -o")
        _tag_into_stream(job, corpus, whole_writer(output), to, workers)
    elif is_folder(output):
        paths = result_paths(corpus, output, to, _needs_room(request))
        refuse_overwrite(paths, inputs)
        for path in paths:
            check_writable(path)
        if workers.client is not None:
            from tagger.parallel.shards import shared_drafts, write_on_workers

            with shared_drafts(workers, corpus, output) as drafts:
                if drafts:
                    write = partial(
                        tag_files, tagger, request=request, to=to, multiwords=multiwords
                    )
                    return write_on_workers(workers, write, corpus, drafts, paths)
        _tag_into_files(job, corpus, paths, to, workers)
    else:
        refuse_overwrite([output], inputs)
        shown, extension = output_format(output, to), "" if to else extension_of(output)
        with atomic_write(output) as stream:
            _tag_into_stream(job, corpus, stream, shown, workers, extension)


def _tag_into_stream(
    job: Job,
    corpus: Corpus,
    stream: BinaryIO,
    to: str | None,
    workers: Workers,
    extension: str = "",
) -> None:
    """`extension` is the output's, if that is all that chose the format `to`."""
    orders = _in_one_format(corpus, _chunks(job, corpus), to, extension, _needs_room(job.request))
    with closing(_tag_orders(job, corpus, orders, workers)) as pieces:
        _write(pieces, stream, to, len(corpus.sources) > 1)


def _tag_into_files(
    job: Job, corpus: Corpus, paths: list[str], to: str | None, workers: Workers
) -> None:
    orders = (Order(chunk, to) for chunk in _chunks(job, corpus, apart=True))
    with closing(_tag_orders(job, corpus, orders, workers)) as pieces:
        for path in paths:
            with atomic_write(path, make_folders=True) as stream:
                _write(takewhile(bool, pieces), stream, to)


def _needs_room(request: Request) -> bool:
    return request.confidence or request.alternatives > 0 or bool(request.layers)


def _chunks(job: Job, corpus: Corpus, apart: bool = False) -> Iterator[Chunk]:
    expects_tags = job.request.keep_tags
    # Only running text pays for building the tokenizer.
    chunks = corpus.chunks(
        lambda data: job.tagger.tokenizer.cut(data), expects_tags=expects_tags, apart=apart
    )
    for chunk in chunks:
        if expects_tags and chunk.data and not chunk.parser.has_tags:
            expects_tags = False
            corpus.findings.remarks.append(
                f"{chunk.source} was read as {chunk.parser.format}, which has no tags to keep; "
                "if some words are written word/TAG, pass --from slash"
            )
        yield chunk


def _in_one_format(
    corpus: Corpus, chunks: Iterable[Chunk], to: str | None, extension: str, needs_room: bool
) -> Iterator[Order]:
    """Unless the user has chosen the output's format, its extension or the first input does."""
    settled = to is not None
    for chunk in chunks:
        usual = default_output(chunk.parser, needs_room)
        # A vertical file may be called .tsv, .vrt or .xml, and under those names it stays vertical.
        if usual == chunk.parser.output and extension in FORMATS[usual].extensions:
            to = usual
        to, extension = to or usual, ""
        if usual != to and not settled:
            settled = True
            corpus.findings.remarks.append(
                f"the inputs differ in format, and all were written as {to}, even {chunk.source} "
                f"({chunk.parser.format}); choose with --to, or keep them apart with -o FOLDER/"
            )
        yield Order(chunk, to)


def _tag_orders(
    job: Job, corpus: Corpus, orders: Iterable[Order], workers: Workers
) -> Generator[Piece | None, None, None]:
    live = any(source.once for source in corpus.sources)
    for piece, findings in workers.map(tag_chunk, job, _named(orders), live=live):
        corpus.findings.merge(findings)
        yield piece


def _named(orders: Iterable[Order]) -> Iterator[Order]:
    """A corpus may repeat its documents' ids. They are searched for only if they are written."""
    names = DocumentNames(several_sources=False)
    for chunk, to in orders:
        if not chunk.data:
            names = DocumentNames(several_sources=False)
        yield Order(with_document_names(chunk, names) if to in WITH_DOCUMENTS else chunk, to)


def tag_chunk(job: Job, order: Order) -> tuple[Piece | None, Findings]:
    (tagger, request, column, multiwords), (chunk, to) = job, order
    if not chunk.data:
        return None, Findings()
    # In CoNLL-U the tags to keep stand where the new ones go.
    target: TagColumn = output_column(tagger.column, tagger.model.tags)
    if chunk.parser.has_ud_columns:
        target = column = column or target
    tokenizer = tagger.tokenizer if chunk.parser.is_running_text else None
    kept = LAYERS if request.keep_tags and request.layers else ()
    batch = parse(chunk, column, request.keep_tags, tokenizer, kept)
    tagging, findings = tagger.tag_batch(batch, request), Findings.of(batch)
    if chunk.offset == 0 and (sign := foreign_text(tagger.model, batch, tagging)):
        findings.remarks.append(
            f"{chunk.source} does not look like the model's language: {sign}. Choose a model "
            "with -m; `tagger download --list` shows the languages to be had"
        )
    return render_piece(batch, tagging, to, target, multiwords), findings


def _write(
    pieces: Iterable[Piece | None], stream: BinaryIO, to: str | None, several_sources: bool = False
) -> None:
    for data in join_pieces(filter(None, pieces), several_sources, to):
        stream.write(data)
        stream.flush()
