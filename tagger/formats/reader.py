"""A corpus on disk, read afresh each time that it is iterated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tagger.corpus.batch import Spans
from tagger.corpus.chunks import Chunk, Cut, check_encoding, read_chunks
from tagger.corpus.formats import check_format
from tagger.corpus.parsing import CorpusBatch, Tokenizer, parse
from tagger.corpus.sentences import Sentence, sentences_of
from tagger.corpus.sources import Source, abridge, find_sources
from tagger.corpus.splice import distinct, take
from tagger.corpus.tag_column import TagColumn, check_column
from tagger.corpus.tagsets import Tagset, load_tagset
from tagger.errors import CorpusError
from tagger.files import StrPath


@dataclass
class Findings:
    """What the user should hear about the batches seen so far."""

    dirt: int = 0
    first_dirt: str = ""
    unmapped_words: int = 0
    unmapped: set[str] = field(default_factory=set)
    first_unmapped: str = ""
    remarks: list[str] = field(default_factory=list)

    def add_dirt(self, batch: CorpusBatch) -> None:
        if batch.dirt is None or not len(batch.dirt):
            return
        if not self.dirt:
            [word] = take(batch.words, batch.dirt[:1]).strings()
            self.first_dirt = f"{word[:40]!r} at {batch.locate(batch.dirt[0])}"
        self.dirt += len(batch.dirt)

    def absorb_dirt(self, later: "Findings") -> None:
        self.dirt += later.dirt
        self.first_dirt = self.first_dirt or later.first_dirt

    def notes(self) -> Iterator[str]:
        yield from self.remarks
        if self.dirt:
            yield (
                f"tokens that lack a word, a separator or a tag were read as untagged words: "
                f"{self.dirt:,}, the first being {self.first_dirt}"
            )
        if self.unmapped:
            yield (
                f"tags that the tagset does not map were kept: {abridge(sorted(self.unmapped))} "
                f"(words: {self.unmapped_words:,}, the first at {self.first_unmapped})"
            )


@dataclass
class Corpus:
    """Tagged sentences that stream from their sources. Get one from `read_corpus`."""

    sources: Sequence[Source]
    format: str | None = None
    column: TagColumn = None
    tagset: Tagset | None = None
    encoding: str = "utf-8"
    # How the sources were chosen.
    choices: Sequence[str] = field(default=(), repr=False)
    # How far the latest reading has come, out of `total_bytes`.
    bytes_read: int = field(default=0, init=False, repr=False)
    findings: Findings = field(default_factory=Findings, init=False, repr=False)
    _started: bool = field(default=False, init=False, repr=False)

    def __iter__(self) -> Iterator[Sentence]:
        for batch in self.batches():
            yield from sentences_of(batch)

    @property
    def name(self) -> str:
        """What to call the corpus in a message."""
        return abridge([source.name for source in self.sources], 2)

    @property
    def total_bytes(self) -> int | None:
        """The size of all the sources, if it is known."""
        sizes = [source.size for source in self.sources]
        return None if None in sizes else sum(filter(None, sizes))

    @property
    def notes(self) -> list[str]:
        """Files that were skipped or chosen, and the latest reading's dirt and unmapped tags."""
        return [*self.choices, *self.findings.notes()]

    def shards(self) -> list["Corpus"]:
        """A corpus for each source, so that they can be read apart."""
        return [replace(self, sources=[source], choices=()) for source in self.sources]

    def chunks(self, cut: Cut | None = None, mark_ends: bool = False) -> Iterator[Chunk]:
        """Yield pieces of whole sentences as they arrive. Running text needs `cut`."""
        for source in self.sources:
            if source.once and self._started:
                raise CorpusError(f"{source.name}: can be read only once; save it to a file first")
        self._started, self.bytes_read, self.findings = True, 0, Findings()
        for chunk, position in read_chunks(
            self.sources, self.format, self.encoding, cut, mark_ends
        ):
            self.bytes_read = position
            yield chunk
        self.bytes_read = self.total_bytes or self.bytes_read

    def batches(self, tokenizer: Tokenizer | None = None) -> Iterator[CorpusBatch]:
        """Yield the sentences as flat arrays. Running text needs a `tokenizer`."""
        source_tags: set[str] = set()
        for chunk in self.chunks(tokenizer.cut if tokenizer else None):
            batch = parse(chunk, self.column, tokenizer=tokenizer)
            self.findings.add_dirt(batch)
            if chunk.offset == 0:
                source_tags.clear()
            if len(batch.words):
                yield self._renamed(batch, source_tags)

    def _renamed(self, batch: CorpusBatch, source_tags: set[str]) -> CorpusBatch:
        if self.tagset is None or batch.tags is None:
            return batch
        names, ids = distinct(batch.tags)
        source_tags.update(filter(None, names))
        known = self.tagset.lookup(source_tags)
        counts = np.bincount(ids)
        for index, name in enumerate(names):
            if name and name not in known:
                if not self.findings.unmapped:
                    self.findings.first_unmapped = batch.locate(int((ids == index).argmax()))
                self.findings.unmapped.add(name)
                self.findings.unmapped_words += int(counts[index])
        return replace(batch, tags=take(Spans.of([known.get(name, name) for name in names]), ids))


def read_corpus(
    *paths: StrPath,
    format: str | None = None,
    column: TagColumn = None,
    tagset: StrPath | Tagset | None = None,
    encoding: str = "utf-8",
    split: str | None = None,
) -> Corpus:
    """Open files, folders, zips, `nltk:NAME` or `-` as one corpus of (word, tag) sentences.

    `format` defaults to what each file's extension or first lines show. `column` is `upos`,
    `xpos`, `upos+feats` or a number from 1. `tagset` is `simple`, `universal` or a map file.
    `split` picks the `train`, `dev` or `test` files from a treebank's folder.
    """
    if not paths:
        raise TypeError("read_corpus() needs at least one path; '-' is standard input")
    check_encoding(encoding)
    choices: list[str] = []
    return Corpus(
        [source for path in paths for source in find_sources(path, split, choices)],
        None if format is None else check_format(format),
        check_column(column),
        None if tagset is None else load_tagset(tagset),
        encoding,
        choices,
    )
