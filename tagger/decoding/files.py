"""Tag files as a stream: chunks of bytes in, bytes out."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import takewhile
from typing import BinaryIO, NamedTuple

from tagger.corpus.findings import Findings
from tagger.corpus.parsing import LAYERS, Chunk, parse
from tagger.corpus.tag_column import TagColumn, output_column
from tagger.decoding.engine import Engine
from tagger.decoding.foreign_text import foreign_text
from tagger.decoding.tagging import Request
from tagger.files import StrPath, atomic_write, is_folder, refuse_overwrite, whole_writer
from tagger.formats.base import Format, Piece
from tagger.formats.reader import Corpus, Reading, read_corpus
from tagger.formats.registry import check_output_format, format_of_name
from tagger.formats.vertical import VERTICAL
from tagger.formats.writer import default_output, join_pieces, render_piece
from tagger.parallel import THIS_THREAD, Workers


class Job(NamedTuple):
    """All that a worker needs in order to tag any chunk."""

    tagger: Engine
    request: Request
    # The column that holds the tags to keep, and in CoNLL-U takes the new ones.
    column: TagColumn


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
) -> None:
    """Write to a stream, a file, or a folder of one result a source. See `Tagger.tag_files`.

    `protected` are files besides the corpus that no result may replace.
    """
    request.check()
    to = to and check_output_format(to)
    inputs = [*(source.path for source in corpus.sources), *protected]
    job = Job(tagger, request, corpus.column)
    if not isinstance(output, str | os.PathLike):
        _tag_into_stream(job, corpus, whole_writer(output), to, workers)
    elif is_folder(output):
        from tagger.formats.result_names import result_paths

        paths = result_paths(corpus, output, to, _needs_room(request))
        refuse_overwrite(paths, inputs)
        if workers.client is not None:
            from tagger.parallel.shards import shared_drafts, write_on_workers

            with shared_drafts(workers, corpus, output) as drafts:
                if drafts:
                    write = partial(tag_files, tagger, request=request, to=to)
                    return write_on_workers(workers, write, corpus, drafts, paths)
        _tag_into_files(job, corpus, paths, to, workers)
    else:
        refuse_overwrite([output], inputs)
        with atomic_write(output) as stream:
            _tag_into_stream(job, corpus, stream, to, workers, format_of_name(output))


def _tag_into_stream(
    job: Job,
    corpus: Corpus,
    stream: BinaryIO,
    to: str | None,
    workers: Workers,
    shown: Format | None = None,
) -> None:
    reading = corpus.reading()
    orders = _in_one_format(reading, _chunks(job, reading), to, shown, _needs_room(job.request))
    with closing(_tag_orders(job, reading, orders, workers)) as pieces:
        _write(pieces, stream, len(corpus.sources) > 1)


def _tag_into_files(
    job: Job, corpus: Corpus, paths: list[str], to: str | None, workers: Workers
) -> None:
    reading = corpus.reading()
    orders = (Order(chunk, to) for chunk in _chunks(job, reading, mark_ends=True))
    with closing(_tag_orders(job, reading, orders, workers)) as pieces:
        for path in paths:
            with atomic_write(path, make_folders=True) as stream:
                _write(takewhile(bool, pieces), stream)


def _needs_room(request: Request) -> bool:
    return request.confidence or request.alternatives > 0 or bool(request.layers)


def _chunks(job: Job, reading: Reading, mark_ends: bool = False) -> Iterator[Chunk]:
    expects_tags = job.request.keep_tags
    # Only running text pays for building the tokenizer.
    chunks = reading.chunks(
        lambda data: job.tagger.tokenizer.cut(data), expects_tags=expects_tags, mark_ends=mark_ends
    )
    for chunk in chunks:
        if expects_tags and chunk.data and not chunk.parser.has_tags:
            expects_tags = False
            reading.findings.remarks.append(
                f"{chunk.source} was read as {chunk.parser.format}, which has no tags to keep; "
                "if some words are written word/TAG, pass --from slash"
            )
        yield chunk


def _in_one_format(
    reading: Reading,
    chunks: Iterable[Chunk],
    to: str | None,
    shown: Format | None,
    needs_room: bool,
) -> Iterator[Order]:
    """Unless the user has chosen the output's format, its extension or the first input does."""
    settled = to is not None
    for chunk in chunks:
        usual = default_output(chunk.parser, needs_room)
        stays_vertical = shown and shown.names_vertical and chunk.parser.format == VERTICAL.name
        if to is None and shown and shown.write and not stays_vertical:
            to, settled = shown.name, True
        to = to or usual
        if usual != to and not settled:
            settled = True
            reading.findings.remarks.append(
                f"the inputs differ in format, and all were written as {to}, even {chunk.source} "
                f"({chunk.parser.format}); choose with --to, or keep them apart with -o FOLDER/"
            )
        yield Order(chunk, to)


def _tag_orders(
    job: Job, reading: Reading, orders: Iterable[Order], workers: Workers
) -> Generator[Piece | None, None, None]:
    live = any(source.once for source in reading.corpus.sources)
    for piece, findings in workers.map(tag_chunk, job, orders, live=live):
        reading.findings.merge(findings)
        yield piece


def tag_chunk(job: Job, order: Order) -> tuple[Piece | None, Findings]:
    (tagger, request, column), (chunk, to) = job, order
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
    return render_piece(batch, tagging, to, target), findings


def _write(pieces: Iterable[Piece | None], stream: BinaryIO, several_sources: bool = False) -> None:
    for data in join_pieces(filter(None, pieces), several_sources):
        stream.write(data)
        stream.flush()
