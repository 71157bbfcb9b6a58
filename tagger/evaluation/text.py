"""A tagged corpus held as numbers, which every score is computed from."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tagger.arrays import Flags, Ints, Longs
from tagger.corpus.batch import Batch, Spans
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.sentences import BATCH_WORDS, Sentence, sentences_of
from tagger.corpus.splice import take
from tagger.corpus.tag_column import TagColumn
from tagger.corpus.tagsets import Tagset
from tagger.corpus.word_table import WordTable
from tagger.errors import CorpusError
from tagger.lattice.lattice import gather
from tagger.limits import MAX_TAGS

NO_TAG = -1


@dataclass(frozen=True)
class Text:
    """Token i is the word `word_ids[i]` of `words`, with the tag `tag_ids[i]` of `tags`."""

    name: str
    words: Spans
    tags: list[str]
    word_ids: Ints
    tag_ids: Ints
    # No sentence is empty.
    bounds: Longs
    column: TagColumn = None
    # The batches as they were read, if they were kept. They know their lines and spacing.
    originals: Sequence[CorpusBatch] = ()
    # What the reader noticed.
    notes: Sequence[str] = ()

    @classmethod
    def read(cls, batches: Iterable[CorpusBatch], name: str, *, keep: bool = False) -> "Text":
        words, tags = WordTable(), WordTable([""])
        word_ids, tag_ids = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)]
        bounds, originals, column = [np.zeros(1, np.int64)], [], None
        for batch in batches:
            word_ids.append(words.number(batch.words, add=True))
            untagged = np.zeros(len(batch.words), np.int32)
            tag_ids.append(tags.number(batch.tags, add=True) if batch.tags else untagged)
            if len(tags) - 1 > MAX_TAGS:
                raise CorpusError(
                    f"{name}: more than {MAX_TAGS:,} different tags. Are the word and tag "
                    "columns swapped? The word comes first, and --column chooses the tag"
                )
            bounds.append(batch.bounds + bounds[-1][-1])
            column = column or batch.column
            if keep:
                originals.append(batch)
        edges = np.concatenate(bounds)
        return cls(
            name,
            words.spans(),
            tags.spans().strings()[1:],
            np.concatenate(word_ids),
            np.concatenate(tag_ids) - 1,
            edges[np.diff(edges, prepend=-1) > 0],
            column,
            originals,
        )

    def __len__(self) -> int:
        return len(self.word_ids)

    def __iter__(self) -> Iterator[Sentence]:
        for batch in self.batches():
            yield from sentences_of(batch)

    def require_tags(self) -> None:
        if not len(self):
            raise CorpusError(f"{self.name}: there are no sentences to score")
        if not self.tags:
            where = f"its {self.column} column is empty" if self.column else "no word has a tag"
            raise CorpusError(
                f"{self.name}: {where}. Choose another column with --column, or name the file's "
                "format with --from"
            )

    def renamed(self, tagset: Tagset | None) -> "Text":
        if tagset is None:
            return self
        numbers = TagNumbers()
        tag_ids = numbers.of(tagset.rename(self.tags))[self.tag_ids]
        return replace(self, tags=numbers.names, tag_ids=tag_ids)

    @property
    def labelled(self) -> Flags:
        return self.tag_ids != NO_TAG

    def batches(self) -> Iterator[Batch]:
        """The sentences in the form that tagging and training take."""
        tags = Spans.of([*self.tags, ""])
        cuts = np.searchsorted(self.bounds, np.arange(0, len(self), BATCH_WORDS)).tolist()
        for first, last in pairwise(sorted({*cuts, len(self.bounds) - 1})):
            bounds = self.bounds[first : last + 1]
            span = slice(bounds[0], bounds[-1])
            yield Batch(
                take(self.words, self.word_ids[span]),
                (bounds - bounds[0]).astype(np.int32),
                take(tags, self.tag_ids[span]),
            )

    def select(self, sentences: Longs) -> "Text":
        bounds, at = gather(self.bounds, sentences)
        ids = self.word_ids[at], self.tag_ids[at]
        return Text(self.name, self.words, self.tags, *ids, bounds, self.column)

    def per_sentence(self, flags: Flags) -> Longs:
        """How many of each sentence's tokens are flagged."""
        return np.add.reduceat(flags, self.bounds[:-1], dtype=np.int64)

    def spell(self, first: int, stop: int) -> list[str]:
        return take(self.words, self.word_ids[first:stop]).strings()

    def quote(self, token: int) -> str:
        return repr(self.spell(token, token + 1)[0][:40])

    def locate(self, token: int) -> str:
        """The file and line of a token, or else its sentence."""
        within = token
        for batch in self.originals:
            if within < len(batch.words) and batch.chunk:
                return batch.locate(within)
            within -= len(batch.words)
        return f"{self.name}, sentence {np.searchsorted(self.bounds, token, 'right')}"

    def checksum(self) -> str:
        """It depends on the words, tags and sentence ends, and not on the file's format."""
        value = zlib.crc32("\n".join(self.tags).encode(errors="surrogatepass"))
        value = zlib.crc32(self.words.data, value)
        for array in self.words.ends, self.word_ids, self.tag_ids, self.bounds:
            value = zlib.crc32(array.data, value)
        return f"{value:08x}"


class TagNumbers:
    """One numbering for the tags of the gold text and of every system scored against it."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    @property
    def names(self) -> list[str]:
        return list(self._numbers)

    def of(self, names: Iterable[str]) -> Ints:
        """The number of each name, and then NO_TAG, so that indexing by NO_TAG preserves it."""
        numbers = [self._numbers.setdefault(name, len(self._numbers)) for name in names]
        return np.array([*numbers, NO_TAG], np.int32)
