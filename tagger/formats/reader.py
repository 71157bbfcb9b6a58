"""The corpus reader: sources in any format, read afresh each time that they are iterated."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from tagger.corpus.batch import Spans
from tagger.corpus.documents import DocumentNames, Tokenizer
from tagger.corpus.findings import Findings
from tagger.corpus.parsing import LAYERS, Chunk, CorpusBatch, Cut, parse
from tagger.corpus.sentences import Sentence, sentences_of
from tagger.corpus.sources import Source, abridge, check_encoding, find_sources
from tagger.corpus.splice import distinct, take
from tagger.corpus.tag_column import JOINT, TagColumn, column_choice
from tagger.corpus.tagsets import Tagset, load_tagset
from tagger.errors import CorpusError
from tagger.files import StrPath
from tagger.formats.base import Head, Options
from tagger.formats.registry import find_format, open_source


@dataclass(frozen=True)
class Corpus:
    """Tagged sentences that stream from their sources. Get one from `read_corpus`."""

    sources: Sequence[Source]
    format: str | None = None
    column: TagColumn = None
    tagset: Tagset | None = None
    encoding: str = "utf-8"
    word_column: str | int | None = None
    text_column: str | int | None = None
    id_column: str | int | None = None
    keep_columns: Sequence[str] = ()
    # How the sources were chosen.
    choices: Sequence[str] = field(default=(), repr=False)
    # What the latest reading has found. It has no say in what is read.
    findings: Findings = field(default_factory=Findings, repr=False, compare=False)

    def __iter__(self) -> Iterator[Sentence]:
        for batch in self.batches(layers=LAYERS):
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
    def bytes_read(self) -> int:
        """How far the latest reading has come, out of `total_bytes`."""
        return self.findings.bytes_read or 0

    @property
    def tags_by_source(self) -> Counter[str]:
        """How many tagged words the latest reading took from each source."""
        return self.findings.tags_by_source

    @property
    def notes(self) -> list[str]:
        """Files that were skipped or chosen, and what the latest reading found."""
        return [*self.choices, *self.findings.notes()]

    def shards(self) -> list["Corpus"]:
        """A corpus for each source, so that they can be read apart."""
        return [replace(self, sources=[s], choices=(), findings=Findings()) for s in self.sources]

    def chunks(
        self, cut: Cut | None = None, *, expects_tags: bool | None = None, apart: bool = False
    ) -> Iterator[Chunk]:
        """Yield pieces of whole sentences as they arrive. With `cut`, they may be running text.

        If the sources are to be written `apart`, an empty chunk follows each.
        """
        findings, names, done = self.findings, DocumentNames(len(self.sources) > 1), 0
        for source in self.sources:
            if source.once and findings.bytes_read is not None:
                raise CorpusError(f"{source.name}: can be read only once; save it to a file first")
        findings.restart()
        columns = self.column, self.word_column, self.text_column, self.id_column, self.keep_columns
        options = Options(cut is None if expects_tags is None else expects_tags, *columns)
        with ExitStack() as stack:

            @lru_cache(maxsize=1)
            def open_zip(path: str) -> Any:
                from zipfile import ZipFile

                stack.close()
                return stack.enter_context(ZipFile(path))

            for source in self.sources:
                raw = Head(source, source.blocks(open_zip))
                layout, blocks, guessed = open_source(raw, self.format, options, self.encoding)
                parser, notes, check = layout
                if guessed:
                    findings.guesses.setdefault(parser.format, []).append(source.name)
                findings.remarks += notes
                start = Chunk(b"", source.name, parser, title=source.title, check=check)
                names = DocumentNames(several_sources=False) if apart else names
                for chunk, position in parser.chunks(blocks, start, cut, names):
                    findings.bytes_read = max(self.bytes_read, done + position)
                    findings.remarks += chunk.notes
                    yield chunk
                findings.bytes_read = done = done + source.size if source.size else self.bytes_read
                if apart:
                    yield start

    def batches(
        self, tokenizer: Tokenizer | None = None, layers: Sequence[str] = ()
    ) -> Iterator[CorpusBatch]:
        """Yield the sentences as flat arrays, with those of the `layers` that they have.

        With a `tokenizer` the sources may be running text, and only their words are read.
        """
        tagged = tokenizer is None
        source_tags: set[str] = set()
        for chunk in self.chunks(tokenizer.cut if tokenizer else None):
            if chunk.offset == 0:
                source_tags.clear()
            batch = parse(chunk, self.column, tagged, tokenizer, layers)
            batch = self._renamed(batch, source_tags)
            self.findings.merge(Findings.of(batch))
            self.findings.count_tags(batch)
            if len(batch.words):
                yield batch

    def _renamed(self, batch: CorpusBatch, source_tags: set[str]) -> CorpusBatch:
        if self.tagset is None or batch.tags is None:
            return batch
        names, ids = distinct(batch.tags)
        source_tags.update(filter(None, names))
        known = self.tagset.lookup(source_tags)
        self.findings.unmapped.update(name for name in names if name and name not in known)
        tags = take(Spans.of([known.get(name, name) for name in names]), ids)
        # The new names may not be fit for UPOS, so they choose their own column.
        column = None if batch.column in ("upos", JOINT) else batch.column
        return replace(batch, tags=tags, column=column)


def _titled(sources: list[Source]) -> list[Source]:
    """As documents, files go by their bare names, unless two would have the same."""
    titles = [os.path.basename(source.name) if source.path else "stdin" for source in sources]
    if len(set(titles)) < len(titles):
        titles = [source.name.replace(os.sep, "/") for source in sources]
    # A file's name need not be valid UTF-8.
    titles = [title.encode(errors="replace").decode() for title in titles]
    return [replace(source, title=title) for source, title in zip(sources, titles, strict=True)]


def read_corpus(
    *paths: StrPath,
    format: str | None = None,
    column: TagColumn = None,
    tagset: StrPath | Tagset | None = None,
    encoding: str = "utf-8",
    split: str | None = None,
    word_column: str | int | None = None,
    text_column: str | int | None = None,
    id_column: str | int | None = None,
    keep_columns: str | Iterable[str] = (),
) -> Corpus:
    """Open files, folders, zips, `nltk:NAME` or `-` as one corpus of (word, tag) sentences.

    `format` defaults to what each file's extension or first lines show. `column` is `upos`,
    `xpos`, `upos+feats`, a name in the file's header or a number from 1, and `word_column` a name
    or a number too. `tagset` is `simple`, `universal` or a map file. `split` picks the `train`,
    `dev` or `test` files from a treebank's folder. `text_column` is the column or JSON member
    that holds each document's running text, if it is not `text`, and `id_column` the one that
    names it. A table written by `tag_files` repeats the `keep_columns` beside each word.
    """
    if not paths:
        raise TypeError("read_corpus() needs at least one path; '-' is standard input")
    check_encoding(encoding)
    choices: list[str] = []
    kept = keep_columns.split(",") if isinstance(keep_columns, str) else keep_columns
    return Corpus(
        _titled([source for path in paths for source in find_sources(path, split, choices)]),
        None if format is None else find_format(format).name,
        column_choice(column),
        None if tagset is None else load_tagset(tagset),
        encoding,
        column_choice(word_column),
        column_choice(text_column),
        column_choice(id_column),
        tuple(dict.fromkeys(filter(None, map(str.strip, kept)))),
        choices,
    )
