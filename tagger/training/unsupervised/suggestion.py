"""Active learning: choose the tokens of a text whose tags are most worth a person's check.

Words, in any casing, are ranked by their tokens' summed doubt. One token of each is chosen: the
first, and not its least sure, which would teach the word's oddest use. A model remembers the
tokens that were checked for it by fingerprints of their contexts, and no round asks again.
"""

import pickle
import re
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO, Any, NamedTuple

import numpy as np

from tagger.arrays import Doubles, Flags, Ints, Longs, grown
from tagger.corpus.batch import UNLABELLED, Batch, IndexedCorpus, Spans, Tagging
from tagger.corpus.parsing import CorpusBatch, parse
from tagger.corpus.splice import distinct, is_empty, take
from tagger.corpus.tag_column import output_column
from tagger.corpus.word_table import WordTable
from tagger.decoding.engine import Engine
from tagger.decoding.tagging import Request
from tagger.errors import CorpusError, check_count
from tagger.files import StrPath, atomic_write, refuse_overwrite, writing
from tagger.formats.base import Piece
from tagger.formats.conllu.parser import CHECK_MARK
from tagger.formats.conllu.writer import join_conllu, write_conllu
from tagger.formats.registry import format_of_name
from tagger.formats.tabular.suggestions import is_sheet, write_sheet
from tagger.model.words.canonical import canonical
from tagger.training.unsupervised.raw_text import raw_batches

# A CoNLL-U word that has a tag: all before its MISC, and that.
TAGGED_LINE = re.compile(rb"^(\d+\t[^\t]*\t(?!(?:_\t){7}).*\t)(.*)", re.MULTILINE)
# A token's fingerprint is the sum of five words' checksums, with itself in the middle, times these.
CONTEXT_FACTORS = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F, 0x165667B1], np.uint32)
# A tagged token with no untagged one within so many tokens is of a whole corpus, not of a round.
NEAR_TOKENS = 200


class Suggestion(NamedTuple):
    """A token to check, and the model's tag for it. Places count from 0."""

    sentence: int
    position: int
    word: str
    tag: str


class _Survey:
    """One reading of a text. Its tagged batches wait in a file, and each word's totals here."""

    def __init__(self, tagger: Engine, batches: Iterable[Batch], spool: IO[bytes]) -> None:
        self._spool, self._batch_count, self._names = spool, 0, tagger.tags
        words, checked = WordTable(), tagger.model.parameters.checked
        self.doubt: Doubles = np.zeros(0)
        self.unchecked: Longs = np.zeros(0, np.int64)
        for batch in batches:
            tagging = tagger.tag_batch(batch, Request(confidence=True))
            assert tagging.confidence is not None
            spellings, ids = distinct(batch.words)
            spellings = [*map(canonical, spellings)]
            numbers = words.number(Spans.of([*map(str.lower, spellings)]), add=True)[ids]
            if len(words) > len(self.doubt):
                self.doubt = grown(self.doubt, len(words))
                self.unchecked = grown(self.unchecked, len(words))
            self.doubt[numbers[_marked(batch)]] = -np.inf
            fingerprints = _fingerprints(spellings, ids, batch.bounds)
            [places] = np.nonzero(~np.isin(fingerprints, [] if checked is None else checked))
            np.add.at(self.doubt, numbers[places], 1 - tagging.confidence[places])
            np.add.at(self.unchecked, numbers[places], 1)
            with writing(tempfile.gettempdir()):
                pickle.dump((batch, places, numbers[places], tagging.tags), spool)
            self._batch_count += 1

    def quotas(self, tokens: int) -> Longs:
        """How many tokens to take of each word. None gets a second before all have had a first."""
        quotas, ranked = np.zeros_like(self.unchecked), np.argsort(-self.doubt, kind="stable")
        ranked = ranked[self.doubt[ranked] > -np.inf]
        while len(ranked := ranked[quotas[ranked] < self.unchecked[ranked]][:tokens]):
            quotas[ranked] += 1
            tokens -= len(ranked)
        return quotas

    def choices(self, quotas: Longs) -> Iterator[tuple[Batch, dict[int, str]]]:
        """Each batch, with the tags of each word's first unchecked tokens, by their places."""
        self._spool.seek(0)
        left = quotas.copy()
        for _ in range(self._batch_count):
            batch, places, words, tags = pickle.load(self._spool)
            wanted, chosen = left[words] > 0, {}
            for place, word in zip(places[wanted].tolist(), words[wanted].tolist(), strict=True):
                if left[word]:
                    chosen[place] = self._names[tags[place]]
                    left[word] -= 1
            yield batch, chosen


def suggest(tagger: Engine, raw: Any, tokens: int, output: StrPath | None) -> list[Suggestion]:
    """See `Tagger.suggest`."""
    check_count("the number of tokens", tokens)
    if output is not None:
        refuse_overwrite([output], [source.path for source in getattr(raw, "sources", ())])
        named = format_of_name(output)
        if named and named.name != "conllu" and not is_sheet(output):
            raise CorpusError(f"{output}: suggestions go in .xlsx, .csv, .tsv or .conllu")
    with tempfile.TemporaryFile() as spool:
        survey = _Survey(tagger, raw_batches(raw, tagger.tokenizer), spool)
        if not len(survey.doubt):
            raise CorpusError(f"{getattr(raw, 'name', 'the raw text')}: there are no words in it")
        quotas = survey.quotas(tokens)
        if output is not None and is_sheet(output):
            write_sheet(output, survey.choices(quotas), int(quotas.sum()))
        elif output is not None:
            pieces = (_piece(tagger, *each) for each in survey.choices(quotas))
            with atomic_write(output) as stream:
                stream.writelines(join_conllu(pieces))
        return [*_listed(survey.choices(quotas))]


def checked_tokens(corpus: IndexedCorpus) -> Ints:
    """The fingerprints of the tagged tokens that stand among untagged ones."""
    hidden = corpus.tag_ids == UNLABELLED
    gaps, tagged = np.flatnonzero(hidden), np.flatnonzero(~hidden)
    before, after = np.searchsorted(gaps, [tagged - NEAR_TOKENS, tagged + NEAR_TOKENS])
    fingerprints = _fingerprints(corpus.words, corpus.word_ids, corpus.bounds)
    return np.unique(fingerprints[tagged[after > before]])


def _fingerprints(words: list[str], ids: Ints, bounds: Ints | Longs) -> Ints:
    sums = np.array([zlib.crc32(word.encode(errors="surrogatepass")) for word in words], np.uint32)
    # Two blanks on each side of a sentence keep its neighbours out.
    edges = np.repeat(bounds.astype(np.int64), 2)
    padded = np.convolve(np.insert(sums[ids], edges, 0), CONTEXT_FACTORS)[2:-2]
    return np.delete(padded, edges + np.arange(len(edges))).view(np.int32)


def _marked(batch: Batch) -> Flags:
    """Which words an earlier round asked about, where the text is that round's file."""
    if isinstance(batch, CorpusBatch) and batch.chunk:
        if batch.chunk.parser.format == "suggestions" and (tags := parse(batch.chunk).tags):
            return ~is_empty(tags)
        if (lines := batch.lines_in("conllu")) and CHECK_MARK in batch.chunk.data:
            return np.array([CHECK_MARK.decode() in line for line in lines[0].strings()], bool)
    return np.zeros(len(batch.words), np.bool_)


def _piece(tagger: Engine, batch: Batch, chosen: dict[int, str]) -> Piece:
    """CoNLL-U that was read is written afresh, so that nothing in it passes for a checked tag."""
    names, tags = ["_", *tagger.tags], np.zeros(len(batch.words), np.int32)
    tags[[*chosen]] = [*map(names.index, chosen.values())]
    column = output_column(tagger.column, tagger.tags)
    plain = replace(CorpusBatch(**vars(batch)), token_lines=None, column=column)
    piece = write_conllu(plain, Tagging(names, tags, tags == 0))
    return piece._replace(data=TAGGED_LINE.sub(_with_mark, piece.data))


def _with_mark(line: re.Match[bytes]) -> bytes:
    return line[1] + (CHECK_MARK if line[2] == b"_" else CHECK_MARK + b"|" + line[2])


def _listed(choices: Iterable[tuple[Batch, dict[int, str]]]) -> Iterator[Suggestion]:
    before = 0
    for batch, chosen in choices:
        words = take(batch.words, [*chosen]).strings()
        for (place, tag), word in zip(chosen.items(), words, strict=True):
            sentence = int(np.searchsorted(batch.bounds, place, "right")) - 1
            yield Suggestion(before + sentence, place - int(batch.bounds[sentence]), word, tag)
        before += len(batch.bounds) - 1
