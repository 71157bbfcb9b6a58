"""Active learning: choose the tokens of a text whose tags are most worth a person's check.

Words, in any casing, are ranked by their tokens' summed doubt. One token of each is chosen: the
first, and not its least sure, which would teach the word's oddest use. A model that
was trained on checked tokens counts each word's, so the next round takes the token after those.
"""

import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from tagger.arrays import Doubles, Flags, Ints, Longs, grown
from tagger.corpus.batch import Batch, Spans, Tagging
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import distinct, take
from tagger.corpus.tag_column import output_column
from tagger.corpus.word_table import WordTable
from tagger.decoding.engine import Engine
from tagger.decoding.tagging import Request
from tagger.errors import CorpusError
from tagger.files import StrPath, atomic_write, refuse_overwrite, writing
from tagger.formats.base import Piece
from tagger.formats.conllu.parser import ConlluParser
from tagger.formats.conllu.writer import join_conllu, write_conllu
from tagger.model.words.canonical import canonical
from tagger.training.unsupervised.raw_text import raw_batches
from tagger.training.unsupervised.rounds import check_count

MARK = b"Check=Yes"
# A CoNLL-U word that has a tag: all before its MISC, and that.
TAGGED_LINE = re.compile(rb"^(\d+\t[^\t]*\t(?!(?:_\t){7}).*\t)(.*)", re.MULTILINE)


class Suggestion(NamedTuple):
    """A token to check, and the model's tag for it. Places count from 0."""

    sentence: int
    position: int
    word: str
    tag: str


class _Survey:
    """One reading of a text. Its tagged batches wait in a file, and each word's totals here."""

    def __init__(self, tagger: Engine, batches: Iterable[Batch], spool: IO[bytes]) -> None:
        self._spool, self._batch_count = spool, 0
        self.words = words = WordTable()
        self.doubt: Doubles = np.zeros(0)
        self.frequency: Longs = np.zeros(0, np.int64)
        for batch in batches:
            tagging = tagger.tag_batch(batch, Request(confidence=True))
            assert tagging.confidence is not None
            spellings, numbers = distinct(batch.words)
            numbers = words.number(_caseless(spellings), add=True)[numbers]
            if len(words) > len(self.doubt):
                self.doubt = grown(self.doubt, len(words))
                self.frequency = grown(self.frequency, len(words))
            np.add.at(self.doubt, numbers, 1 - tagging.confidence)
            np.add.at(self.frequency, numbers, 1)
            self.doubt[numbers[_marked(batch)]] = -np.inf
            with writing(tempfile.gettempdir()):
                pickle.dump((batch, numbers, tagging.tags), spool)
            self._batch_count += 1

    def __iter__(self) -> Iterator[tuple[Batch, Ints, Ints]]:
        """Each batch, with its words' numbers and its tags."""
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._batch_count))


def suggest(tagger: Engine, raw: Any, tokens: int, output: StrPath | None) -> list[Suggestion]:
    """See `Tagger.suggest`."""
    check_count("the number of tokens", tokens)
    if output is not None:
        refuse_overwrite([output], [source.path for source in getattr(raw, "sources", ())])
    with tempfile.TemporaryFile() as spool:
        survey = _Survey(tagger, raw_batches(raw, tagger.tokenizer), spool)
        if not survey.frequency.any():
            raise CorpusError(f"{getattr(raw, 'name', 'the raw text')}: there are no words in it")
        done = _checked_before(tagger, survey)
        available = np.where(survey.doubt >= 0, survey.frequency - done, 0)
        stops = done + _quotas(survey.doubt, available, tokens)
        if output is not None:
            pieces = (_piece(tagger, *each) for each in _choices(survey, done, stops))
            with atomic_write(output) as stream:
                stream.writelines(join_conllu(pieces))
        return [*_listed(tagger, _choices(survey, done, stops))]


def _caseless(words: list[str]) -> Spans:
    return Spans.of([canonical(word).lower() for word in words])


def _conllu_lines(batch: Batch) -> Spans | None:
    if isinstance(batch, CorpusBatch) and isinstance(batch.parser, ConlluParser):
        return batch.places
    return None


def _marked(batch: Batch) -> Flags:
    """Which words an earlier round asked about, where the text is that round's file."""
    lines = _conllu_lines(batch)
    if lines is None or MARK not in lines.data:
        return np.zeros(len(batch.words), np.bool_)
    return np.array([MARK.decode() in line.rpartition("\t")[2] for line in lines.strings()], bool)


def _checked_before(tagger: Engine, survey: _Survey) -> Longs:
    """The most tokens of each word that can have been checked: none, if no tag was left out."""
    counts, done = tagger.model.parameters.counts, np.zeros_like(survey.frequency)
    if counts.unchained is not None:
        numbers = survey.words.number(_caseless(counts.words.strings()))
        np.add.at(done, numbers[numbers >= 0], counts.word_totals()[numbers >= 0].astype(np.int64))
    return done


def _quotas(doubt: Doubles, available: Longs, tokens: int) -> Longs:
    """How many tokens to take of each word. None gets a second before all have had a first."""
    quotas, ranked = np.zeros_like(available), np.argsort(-doubt, kind="stable")
    while len(ranked := ranked[quotas[ranked] < available[ranked]][:tokens]):
        quotas[ranked] += 1
        tokens -= len(ranked)
    return quotas


def _choices(survey: _Survey, firsts: Longs, stops: Longs) -> Iterator[tuple[Batch, Ints]]:
    """Each batch, with -1 for every tag but those of each word's tokens from first up to stop."""
    met = np.zeros_like(firsts)
    for batch, words, tags in survey:
        [places] = np.nonzero(met[words] < np.where(stops[words] > firsts[words], stops[words], 0))
        places = places[np.argsort(words[places], kind="stable")]
        wanted = words[places]
        turns = met[wanted] + np.arange(len(wanted)) - np.searchsorted(wanted, wanted)
        places = places[(firsts[wanted] <= turns) & (turns < stops[wanted])]
        np.add.at(met, wanted, 1)
        kept = np.full_like(tags, -1)
        kept[places] = tags[places]
        yield batch, kept


def _piece(tagger: Engine, batch: Batch, tags: Ints) -> Piece:
    """CoNLL-U that was read is written afresh, so that nothing in it passes for a checked tag."""
    names = [*tagger.tags, "_"]
    tagging = Tagging(names, tags % len(names), tags < 0)
    unread: dict[str, Any] = {} if _conllu_lines(batch) is None else {"chunk": None, "places": None}
    plain = CorpusBatch(**vars(batch) | unread)
    piece = write_conllu(plain, tagging, output_column(tagger.column, tagger.tags))
    return piece._replace(data=TAGGED_LINE.sub(_with_mark, piece.data))


def _with_mark(line: re.Match[bytes]) -> bytes:
    return line[1] + (MARK if line[2] == b"_" else MARK + b"|" + line[2])


def _listed(tagger: Engine, choices: Iterable[tuple[Batch, Ints]]) -> Iterator[Suggestion]:
    names, before = tagger.tags, 0
    for batch, tags in choices:
        places = np.flatnonzero(tags >= 0).astype(np.int32)
        sentences = np.searchsorted(batch.bounds, places, side="right") - 1
        yield from map(
            Suggestion,
            (before + sentences).tolist(),
            (places - batch.bounds[sentences]).tolist(),
            take(batch.words, places).strings(),
            [names[tag] for tag in tags[places].tolist()],
        )
        before += len(batch.bounds) - 1
