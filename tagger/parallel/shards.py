"""Let Dask workers read and write whole files, so that no text passes through the client.

They write drafts, which the client moves into place. A worker that dies leaves nothing behind.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from tagger.corpus.findings import Findings
from tagger.errors import CorpusError
from tagger.files import StrPath, check_writable, replace_file, writing
from tagger.formats.reader import Corpus
from tagger.parallel import Workers
from tagger.parallel.cluster import true_everywhere

Write = Callable[[Corpus, str], None]
# A file's size and time of change, by which a worker knows that it sees the client's file.
Stamp = tuple[int, int] | None
# How many of the files each worker looks for before any work starts.
SAMPLED_FILES = 100


@contextmanager
def shared_drafts(workers: Workers, corpus: Corpus, folder: StrPath) -> Iterator[str | None]:
    """A passing folder for drafts, or None unless the workers see it and several input files."""
    sources = corpus.sources
    if len(sources) < 2 or any(source.size is None or source.member for source in sources):
        yield None
        return
    drafts = os.path.join(os.path.abspath(folder), f".{os.urandom(4).hex()}.part")
    sample = sources[:: len(sources) // SAMPLED_FILES + 1]
    stamps = {source.path: _stamp(source.path) for source in sample}
    try:
        with writing(folder):
            os.makedirs(folder, exist_ok=True)
            os.mkdir(drafts, 0o700)
        yield drafts if true_everywhere(workers.client, _sees, stamps, drafts) else None
    finally:
        # After an error, workers may still be writing. Once it is renamed they can add nothing.
        with suppress(OSError):
            os.rename(drafts, f"{drafts}.old")
            drafts = f"{drafts}.old"
        shutil.rmtree(drafts, ignore_errors=True)


def write_on_workers(
    workers: Workers, write: Write, corpus: Corpus, drafts: str, paths: list[str]
) -> None:
    """Have `write(shard, path)` make each source's result, and keep those before any error."""
    corpus.findings.restart()
    orders = [
        (shard, _stamp(shard.sources[0].path), os.path.join(drafts, str(number)))
        for number, shard in enumerate(corpus.shards())
    ]
    with closing(workers.map(_write_draft, write, orders)) as done:
        for findings, (shard, _, draft), path in zip(done, orders, paths, strict=True):
            check_writable(path)
            with writing(path):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                replace_file(draft, os.path.realpath(path))
            corpus.findings.merge(findings)
            corpus.findings.bytes_read = corpus.bytes_read + (shard.total_bytes or 0)


def _write_draft(write: Write, order: tuple[Corpus, Stamp, str]) -> Findings:
    shard, stamp, draft = order
    if _stamp(shard.sources[0].path) != stamp:
        raise CorpusError(
            f"{shard.name}: a worker does not see this file as the client did; "
            "mount it at the same path on every worker, and leave it unchanged during the run"
        )
    write(shard, draft)
    return shard.findings


def _sees(stamps: dict[str | None, Stamp], drafts: str) -> bool:
    return os.access(drafts, os.W_OK) and all(_stamp(path) == stamps[path] for path in stamps)


def _stamp(path: str | None) -> Stamp:
    if path is None or not os.access(path, os.R_OK):
        return None
    return os.path.getsize(path), int(os.path.getmtime(path))
