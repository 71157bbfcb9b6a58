"""The gold text, or a tagger's output, as numbers that can say where each token came from."""

import zlib
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from tagger.arrays import Flags, Ints, Longs
from tagger.corpus.batch import UNLABELLED, Batch, IndexedCorpus, Spans
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.sentences import BATCH_WORDS, batches_of
from tagger.corpus.splice import take
from tagger.corpus.tag_column import TagColumn
from tagger.corpus.tagsets import Tagset
from tagger.errors import CorpusError
from tagger.formats.reader import Corpus
from tagger.model.layers import LayerNames, named_layers
from tagger.training.indexing import IndexedBatch, index_batch, merge_parts, select


@dataclass(frozen=True)
class TaggedText(IndexedCorpus):
    """Its words are as they were written, and its tags are numbered as they first appear."""

    name: str = ""
    column: TagColumn = None
    # The batches as they were read, if they were kept. They know their lines and spacing.
    originals: Sequence[CorpusBatch] = ()
    # What the reader noticed.
    notes: Sequence[str] = ()
    # For each batch that was read from a file: its first token, the file, and each token's line.
    lines: Sequence[tuple[int, str, Ints]] = ()

    @classmethod
    def read(cls, batches: Iterable[CorpusBatch], name: str, *, keep: bool = False) -> "TaggedText":
        originals, lines = [], []

        def parts() -> Iterator[IndexedBatch]:
            first = 0
            for batch in batches:
                if keep:
                    originals.append(batch)
                if batch.chunk:
                    lines.append((first, batch.chunk.source, batch.lines().astype(np.int32)))
                first += len(batch.words)
                yield index_batch(batch)

        corpus, column = merge_parts(parts(), as_written=True)
        text = cls(**vars(corpus), name=name, column=column, originals=originals, lines=lines)
        return text._retagged(text.tags, np.argsort(text.first_tokens()))

    @cached_property
    def spellings(self) -> Spans:
        return Spans.of(self.words)

    def __len__(self) -> int:
        return len(self.word_ids)

    def require_tags(self) -> None:
        if not len(self):
            raise CorpusError(f"{self.name}: there are no sentences to score")
        if not self.tags:
            where = f"its {self.column} column is empty" if self.column else "no word has a tag"
            raise CorpusError(
                f"{self.name}: {where}. Choose another column with --column, or name the file's "
                "format with --from"
            )

    def renamed(self, tagset: Tagset | None) -> "TaggedText":
        return self._retagged(tagset.rename(self.tags), range(len(self.tags))) if tagset else self

    def _retagged(self, names: Sequence[str], order: Iterable[int]) -> "TaggedText":
        numbers = Numbering()
        numbers.of(names[tag] for tag in order)
        return replace(self, tag_ids=numbers.of(names)[self.tag_ids], tags=numbers.names)

    def first_tokens(self) -> Longs:
        """Where each tag is first seen."""
        firsts = np.full(len(self.tags) + 1, len(self))
        np.minimum.at(firsts, self.tag_ids, np.arange(len(self)))
        return firsts[:-1]

    @property
    def labelled(self) -> Flags:
        return self.tag_ids != UNLABELLED

    @property
    def width(self) -> int:
        """How many columns a vertical file has, if its batches were kept. Otherwise 0."""
        parser = self.originals[0].parser if self.originals else None
        return parser.width if parser else 0

    def batches(self, layers: Sequence[str] = ()) -> Iterator[Batch]:
        """The sentences in the form that tagging and training take."""
        tags = Spans.of([*self.tags, ""])
        wanted = [(name, layer) for name, layer in self.layers.items() if name in layers]
        tables = [(name, Spans.of([*values, ""]), ids) for name, (values, ids) in wanted]
        cuts = np.searchsorted(self.bounds, np.arange(0, len(self), BATCH_WORDS)).tolist()
        for first, last in pairwise(sorted({*cuts, len(self.bounds) - 1})):
            bounds = self.bounds[first : last + 1]
            span = slice(bounds[0], bounds[-1])
            yield Batch(
                take(self.spellings, self.word_ids[span]),
                (bounds - bounds[0]).astype(np.int32),
                take(tags, self.tag_ids[span]),
                layers={name: take(values, ids[span]) for name, values, ids in tables},
            )

    def select(self, sentences: Longs) -> "TaggedText":
        return TaggedText(**vars(select(self, sentences)), name=self.name, column=self.column)

    def per_sentence(self, flags: Flags) -> Longs:
        """How many of each sentence's tokens are flagged."""
        return np.add.reduceat(flags, self.bounds[:-1], dtype=np.int64)

    def spell(self, first: int, stop: int) -> list[str]:
        return [self.words[word] for word in self.word_ids[first:stop].tolist()]

    def describe(self, token: int) -> str:
        """For a message: where a token is, and its word. It may be one past the last."""
        if token == len(self):
            return f"{self.name} has ended"
        return f"{self.locate(token)} has {self.words[self.word_ids[token]][:40]!r}"

    def file_and_line(self, token: int) -> tuple[str, int] | tuple[None, None]:
        if not self.lines:
            return None, None
        first, file, lines = self.lines[bisect_right(self.lines, token, key=itemgetter(0)) - 1]
        return file, int(lines[token - first])

    def locate(self, token: int) -> str:
        """The file and line of a token, or else its sentence."""
        file, line = self.file_and_line(token)
        sentence = np.searchsorted(self.bounds, token, "right")
        return f"{file}:{line}" if file else f"{self.name}, sentence {sentence}"

    def checksum(self, layers: Iterable[str] = ()) -> str:
        """It depends on the words, tags, `layers` and sentence ends, not on the file's format."""
        value = zlib.crc32("\n".join(self.tags).encode(errors="surrogatepass"))
        value = zlib.crc32(self.spellings.data, value)
        for array in self.spellings.ends, self.word_ids, self.tag_ids, self.bounds:
            value = zlib.crc32(array.data, value)
        for values, ids in (self.layers[name] for name in layers if name in self.layers):
            value = zlib.crc32(ids.data, zlib.crc32(Spans.of(values).data, value))
        return f"{value:08x}"


class Numbering:
    """One numbering for the tags of the gold text and of every system scored against it."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    @property
    def names(self) -> list[str]:
        return list(self._numbers)

    def of(self, names: Iterable[str]) -> Ints:
        """The number of each name, and then UNLABELLED, so that indexing by that preserves it."""
        numbers = [self._numbers.setdefault(name, len(self._numbers)) for name in names]
        return np.array([*numbers, UNLABELLED], np.int32)


def read_text(
    sentences: Iterable[Any],
    column: TagColumn,
    tagset: Tagset | None,
    name: str,
    *,
    keep: bool = False,
    layers: Sequence[str] = (),
) -> TaggedText:
    """`column` and `name` serve where the sentences have none of their own."""
    if isinstance(sentences, Corpus):
        corpus = replace(sentences, column=sentences.column or column)
        text = TaggedText.read(corpus.batches(layers=layers), corpus.name, keep=keep)
        text = replace(text, notes=corpus.notes)
        # A corpus renames its own tags, and they must not be renamed twice.
        tagset = None if corpus.tagset == tagset else tagset
    else:
        text = TaggedText.read(batches_of(sentences, column, layers), name, keep=keep)
    # The word _ has a lemma even where no other word has.
    filled = {key: layer for key, layer in text.layers.items() if layer.values != ["_"]}
    return replace(text, layers=filled).renamed(tagset)


def require_layers(asked: LayerNames, text: TaggedText) -> None:
    """Refuse a text that lacks a layer that was named, or has none when all were asked for."""
    names = named_layers(asked)
    missing = [name for name in names or () if name not in text.layers]
    if missing or (names is None and not text.layers):
        raise CorpusError(
            f"{text.name}: has no {' or '.join(missing) or 'layer'} to score. Name only the "
            "layers that the gold text and the system both have, or leave --layers out"
        )
