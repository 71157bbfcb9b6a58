"""Tag files as a stream: chunks of bytes in, bytes out."""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import takewhile
from typing import BinaryIO, NamedTuple

from tagger.corpus.chunks import Chunk
from tagger.corpus.formats import check_format
from tagger.corpus.parsing import parse
from tagger.corpus.tag_column import TagColumn, output_column
from tagger.files import StrPath, atomic_write, is_folder, refuse_overwrite
from tagger.formats.reader import Corpus, Findings, read_corpus
from tagger.formats.writing import Piece, default_output, join_pieces, render_piece
from tagger.model.engine import Engine
from tagger.model.tagging import Request
from tagger.parallel import THIS_THREAD, Workers
from tagger.streams import whole_writer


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
    to = to and check_format(to)
    inputs = [*(source.path for source in corpus.sources), *protected]
    job = Job(tagger, request, corpus.column)
    if not isinstance(output, str | os.PathLike):
        _tag_into_stream(job, corpus, whole_writer(output), to, workers)
    elif is_folder(output):
        from tagger.formats.result_names import result_paths

        paths = result_paths(corpus, output, to, _confident(request))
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
            _tag_into_stream(job, corpus, stream, to, workers)


def _tag_into_stream(
    job: Job, corpus: Corpus, stream: BinaryIO, to: str | None, workers: Workers
) -> None:
    orders = _in_one_format(corpus, _chunks(job, corpus), to, _confident(job.request))
    with closing(_tag_orders(job, corpus, orders, workers)) as pieces:
        _write(pieces, stream)


def _tag_into_files(
    job: Job, corpus: Corpus, paths: list[str], to: str | None, workers: Workers
) -> None:
    orders = (Order(chunk, to) for chunk in _chunks(job, corpus, mark_ends=True))
    with closing(_tag_orders(job, corpus, orders, workers)) as pieces:
        for path in paths:
            with atomic_write(path, make_folders=True) as stream:
                _write(takewhile(bool, pieces), stream)


def _confident(request: Request) -> bool:
    return request.confidence or request.alternatives > 0


def _chunks(job: Job, corpus: Corpus, mark_ends: bool = False) -> Iterator[Chunk]:
    # Only running text pays for building the tokenizer.
    chunks = corpus.chunks(lambda data: job.tagger.tokenizer.cut(data), mark_ends)
    expects_tags = job.request.keep_tags
    for chunk in chunks:
        if expects_tags and chunk.data and chunk.format in ("text", "tokens"):
            expects_tags = False
            corpus.findings.remarks.append(
                f"{chunk.source} was read as {chunk.format}, which has no tags to keep; "
                "if some words are written word/TAG, pass --from slash"
            )
        yield chunk


def _in_one_format(
    corpus: Corpus, chunks: Iterable[Chunk], to: str | None, confident: bool
) -> Iterator[Order]:
    """Unless the user has chosen the output's format, the first input does."""
    settled = to is not None
    for chunk in chunks:
        usual = default_output(chunk.format, confident)
        to = to or usual
        if usual != to and not settled:
            settled = True
            corpus.findings.remarks.append(
                f"the inputs differ in format, and all were written as {to}, even {chunk.source} "
                f"({chunk.format}); choose with --to, or keep them apart with -o FOLDER/"
            )
        yield Order(chunk, to)


def _tag_orders(
    job: Job, corpus: Corpus, orders: Iterable[Order], workers: Workers
) -> Generator[Piece | None, None, None]:
    live = any(source.once for source in corpus.sources)
    for piece, findings in workers.map(tag_chunk, job, orders, live=live):
        corpus.findings.absorb_dirt(findings)
        yield piece


def tag_chunk(job: Job, order: Order) -> tuple[Piece | None, Findings]:
    (tagger, request, column), (chunk, to) = job, order
    findings = Findings()
    if not chunk.data:
        return None, findings
    target = output_column(tagger.column, tagger.model.tags)
    if chunk.format == "conllu":
        target = column = column or target
    tokenizer = tagger.tokenizer if chunk.format == "text" else None
    batch = parse(chunk, column, request.keep_tags, tokenizer)
    findings.add_dirt(batch)
    return render_piece(batch, tagger.tag_batch(batch, request), to, target), findings


def _write(pieces: Iterable[Piece | None], stream: BinaryIO) -> None:
    for data in join_pieces(filter(None, pieces)):
        stream.write(data)
        stream.flush()
