"""Unlabelled text as numbers in a temporary file, so that it can be read again and again."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import IO, Any, NamedTuple, Protocol

import numpy as np

from tagger.arrays import Ints, Longs, grown
from tagger.corpus.batch import UNLABELLED, Batch, IndexedCorpus, Spans
from tagger.corpus.sentences import batches_of
from tagger.corpus.word_table import WordTable
from tagger.errors import CorpusError
from tagger.files import writing
from tagger.model.model import Model
from tagger.model.words.canonical import canonical
from tagger.tokenizer import Tokenizer

# Sentences are handed out in passages of about this many tokens, however they were read.
PASSAGE_TOKENS = 100_000


class Passage(NamedTuple):
    """Sentence k is `words[bounds[k]:bounds[k + 1]]`. None is empty."""

    words: Ints
    bounds: Ints
    # The state that each token is known to be in, or a negative number.
    pins: Ints | None = None


class UntaggedText(Protocol):
    """Passages that can be read again and again. `frequency` counts each word's unpinned tokens."""

    words: Spans
    frequency: Longs

    def __iter__(self) -> Iterator[Passage]: ...


class RawText:
    """An `UntaggedText` of which only the vocabulary is held in memory."""

    def __init__(self, batches: Iterable[Batch], known: Spans, spool: IO[bytes]) -> None:
        """The `known` words keep their numbers, whether or not the text has them."""
        self._spool, self._passages, self.sentences = spool, 0, 0
        spellings, seen = WordTable(), np.zeros(0, np.int64)
        for passage in _passages(batches, spellings):
            if len(spellings) > len(seen):
                seen = grown(seen, len(spellings))
            np.add.at(seen, passage.words, 1)
            self.sentences += len(passage.bounds) - 1
            with writing(f"{tempfile.gettempdir()} (the temporary folder, which TMPDIR sets)"):
                np.save(spool, passage.words)
                np.save(spool, passage.bounds)
                spool.flush()
            self._passages += 1
        table = WordTable.of(known)
        plain = Spans.of([canonical(word) for word in spellings.spans().strings()])
        self._word_of_spelling = table.number(plain, add=True)
        self.words = table.spans()
        self.frequency: Longs = np.zeros(len(table), np.int64)
        np.add.at(self.frequency, self._word_of_spelling, seen[: len(spellings)])
        self.tokens = int(seen.sum())

    def __iter__(self) -> Iterator[Passage]:
        self._spool.seek(0)
        for _ in range(self._passages):
            spellings, bounds = np.load(self._spool), np.load(self._spool)
            yield Passage(self._word_of_spelling[spellings], bounds)


class PinnedText:
    """A corpus as an `UntaggedText`, with its labelled tokens pinned to their states."""

    def __init__(self, corpus: IndexedCorpus, model: Model) -> None:
        self._corpus, hidden = corpus, corpus.tag_ids == UNLABELLED
        self.words = model.counts.words
        self.frequency = np.bincount(corpus.word_ids[hidden], minlength=len(self.words))
        state_map = model.emission_tables.state_map
        states = state_map.table[state_map.rows(model.vocabulary)[corpus.word_ids], corpus.tag_ids]
        self._pins = np.where(hidden, UNLABELLED, states)

    def __iter__(self) -> Iterator[Passage]:
        bounds = self._corpus.bounds
        cuts = np.searchsorted(bounds, [*range(0, bounds[-1], PASSAGE_TOKENS), bounds[-1]])
        for first, last in pairwise(np.unique(cuts)):
            tokens = slice(bounds[first], bounds[last])
            inner = (bounds[first : last + 1] - bounds[first]).astype(np.int32)
            yield Passage(self._corpus.word_ids[tokens], inner, self._pins[tokens])


def raw_batches(source: Any, tokenizer: Tokenizer) -> Iterable[Batch]:
    """The sentences of running text, of a corpus, or of any lists of words."""
    if isinstance(source, str):
        if len(source.split(maxsplit=1)) == 1 and os.path.isfile(source):
            raise TypeError(
                f"a str is the text itself; to read a file, use read_corpus({source!r})"
            )
        return [tokenizer.tokenize(source.encode(errors="surrogatepass"))]
    if hasattr(source, "batches"):
        batches: Iterable[Batch] = source.batches(tokenizer)
        return batches
    return batches_of(source)


@contextmanager
def read_raw_text(source: Any, tokenizer: Tokenizer, known: Spans) -> Iterator[RawText]:
    """Read running text, a corpus or any sentences, once. Tags are ignored."""
    with tempfile.TemporaryFile() as spool:
        text = RawText(raw_batches(source, tokenizer), known, spool)
        if not text.tokens:
            name = getattr(source, "name", "the raw text")
            raise CorpusError(f"{name}: there are no sentences to learn from")
        yield text


def _passages(batches: Iterable[Batch], spellings: WordTable) -> Iterator[Passage]:
    """A passage ends with the first sentence that fills it."""
    words, bounds = np.zeros(0, np.int32), np.zeros(1, np.int32)
    for batch in batches:
        bounds = np.append(bounds, np.unique(batch.bounds)[1:] + np.int32(len(words)))
        words = np.append(words, spellings.number(batch.words, add=True))
        while len(words) >= PASSAGE_TOKENS:
            last = np.searchsorted(bounds, PASSAGE_TOKENS)
            yield Passage(words[: bounds[last]], bounds[: last + 1])
            words, bounds = words[bounds[last] :], bounds[last:] - bounds[last]
    if len(words):
        yield Passage(words, bounds)
