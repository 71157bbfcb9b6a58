"""The corpus reader: sources in any format, read afresh each time that they are iterated."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from tagger.corpus.batch import Spans
from tagger.corpus.chunks import Head, read_chunks
from tagger.corpus.documents import Tokenizer
from tagger.corpus.findings import Findings
from tagger.corpus.parsing import LAYERS, Chunk, CorpusBatch, Cut, Parser, parse
from tagger.corpus.sentences import Sentence, sentences_of
from tagger.corpus.sources import Source, abridge, check_encoding
from tagger.corpus.splice import distinct, take
from tagger.corpus.tag_column import JOINT, TagColumn, column_choice
from tagger.corpus.tagsets import Tagset, load_tagset
from tagger.errors import CorpusError
from tagger.files import StrPath
from tagger.formats.base import Options
from tagger.formats.file_choice import find_sources
from tagger.formats.registry import check_format, choose_parser


@dataclass
class Log:
    """Where a corpus's latest reading can be watched. It has no say in what is read."""

    latest: "Reading | None" = None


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
    # How the sources were chosen.
    choices: Sequence[str] = field(default=(), repr=False)
    log: Log = field(default_factory=Log, repr=False, compare=False)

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
        return self.log.latest.bytes_read if self.log.latest else 0

    @property
    def notes(self) -> list[str]:
        """Files that were skipped or chosen, and what the latest reading found."""
        return [*self.choices, *(self.log.latest.findings.notes() if self.log.latest else ())]

    def shards(self) -> list["Corpus"]:
        """A corpus for each source, so that they can be read apart."""
        return [replace(self, sources=[source], choices=(), log=Log()) for source in self.sources]

    def reading(self) -> "Reading":
        """Begin a pass over the sources."""
        for source in self.sources if self.log.latest else ():
            if source.once:
                raise CorpusError(f"{source.name}: can be read only once; save it to a file first")
        self.log.latest = Reading(replace(self, log=Log()))
        return self.log.latest

    def chunks(self, cut: Cut | None = None) -> Iterator[Chunk]:
        """Yield pieces of whole sentences as they arrive. With `cut`, they may be running text."""
        return self.reading().chunks(cut, expects_tags=cut is None)

    def batches(
        self, tokenizer: Tokenizer | None = None, layers: Sequence[str] = ()
    ) -> Iterator[CorpusBatch]:
        """Yield the sentences as flat arrays, with those of the `layers` that they have.

        With a `tokenizer` the sources may be running text, and only their words are read.
        """
        return self.reading().batches(tokenizer, layers)


@dataclass
class Reading:
    """One pass over a corpus, with its progress and its findings."""

    corpus: Corpus
    bytes_read: int = 0
    findings: Findings = field(default_factory=Findings)

    def chunks(
        self, cut: Cut | None = None, *, expects_tags: bool = True, mark_ends: bool = False
    ) -> Iterator[Chunk]:
        """With `mark_ends`, an empty chunk follows each source."""
        corpus = self.corpus
        options = Options(
            expects_tags,
            corpus.column,
            corpus.word_column,
            text_column=corpus.text_column,
            encoding=corpus.encoding,
        )

        def choose(head: Head) -> Parser:
            parser, guessed = choose_parser(head, corpus.format, options)
            if guessed:
                self.findings.guesses.setdefault(parser.format, []).append(head.name)
            self.findings.remarks += parser.notes()
            return parser

        for chunk, position in read_chunks(corpus.sources, choose, corpus.encoding, cut, mark_ends):
            self.bytes_read = position
            yield chunk
        self.bytes_read = corpus.total_bytes or self.bytes_read

    def batches(self, tokenizer: Tokenizer | None, layers: Sequence[str]) -> Iterator[CorpusBatch]:
        tagged = tokenizer is None
        source_tags: set[str] = set()
        for chunk in self.chunks(tokenizer.cut if tokenizer else None, expects_tags=tagged):
            if chunk.offset == 0:
                source_tags.clear()
            batch = parse(chunk, self.corpus.column, tagged, tokenizer, layers)
            batch = self._renamed(batch, source_tags)
            self.findings.merge(Findings.of(batch))
            self.findings.count_tags(batch)
            if len(batch.words):
                yield batch

    def _renamed(self, batch: CorpusBatch, source_tags: set[str]) -> CorpusBatch:
        if self.corpus.tagset is None or batch.tags is None:
            return batch
        names, ids = distinct(batch.tags)
        source_tags.update(filter(None, names))
        known = self.corpus.tagset.lookup(source_tags)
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
) -> Corpus:
    """Open files, folders, zips, `nltk:NAME` or `-` as one corpus of (word, tag) sentences.

    `format` defaults to what each file's extension or first lines show. `column` is `upos`,
    `xpos`, `upos+feats`, a name in the file's header or a number from 1, and `word_column` a name
    or a number too. `tagset` is `simple`, `universal` or a map file. `split` picks the `train`,
    `dev` or `test` files from a treebank's folder. `text_column` is the column or JSON member
    that holds each document's running text, if it is not `text`.
    """
    if not paths:
        raise TypeError("read_corpus() needs at least one path; '-' is standard input")
    check_encoding(encoding)
    choices: list[str] = []
    return Corpus(
        _titled([source for path in paths for source in find_sources(path, split, choices)]),
        None if format is None else check_format(format),
        column_choice(column),
        None if tagset is None else load_tagset(tagset),
        encoding,
        column_choice(word_column),
        column_choice(text_column),
        choices,
    )
