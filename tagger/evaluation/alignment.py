"""Match a system's words with the gold ones, which from raw text they need not be.

As in the CoNLL 2018 shared task, both sides are laid over the text without its spaces. Words match
if they cover the same characters. The words of a multiword token, such as the de and le of du,
have no characters of their own, so there they are matched by their spelling.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tagger.arrays import Flags, Ints, Longs
from tagger.corpus.batch import UNLABELLED
from tagger.corpus.documents import multiword_ranges, sentence_texts, written_tokens
from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import Picked, choose, table_of, weave
from tagger.corpus.word_table import WordTable
from tagger.errors import CorpusError
from tagger.evaluation.inputs import Numbering, TaggedText
from tagger.evaluation.metrics.tags import Score
from tagger.evaluation.predictions import Predictions
from tagger.model.words.canonical import canonical
from tagger.tokenizer import Tokenizer


class CharacterSpans(NamedTuple):
    """The bytes of `characters` that each word's written token covers."""

    characters: bytes
    starts: Longs
    ends: Longs
    in_multiword: Flags


def split_afresh(gold: TaggedText, tokenizer: Tokenizer) -> TaggedText:
    """Put the gold text together as it was written, and let a tokeniser split it."""
    found = tokenizer.tokenize(b"".join(map(_running_text, gold.originals)))
    batch = CorpusBatch(found.words, found.bounds, None, found.joined, found.multiwords)
    return TaggedText.read([batch], "the tokeniser's output", keep=True)


def _running_text(batch: CorpusBatch) -> bytes:
    """Sentences run on, and only the paragraphs that CoNLL-U marks are set apart."""
    gaps = np.ones(len(batch.bounds), np.int32)
    if batch.joined is not None and len(batch.joined):
        gaps[1:] = ~batch.joined[batch.bounds[1:] - 1]
    if batch.chunk and batch.places:
        marks = batch.chunk.parser.paragraph_marks(batch.chunk.data)
        gaps[np.searchsorted(batch.places.starts[batch.bounds[:-1]], marks)] = 2
    sentences = weave(sentence_texts(batch), choose(gaps[1:], "", " ", "\n\n"))
    return b"\n\n" * (int(gaps[0]) == 2) + sentences.data


def align(gold: TaggedText, system: TaggedText, predictions: Predictions) -> Predictions:
    """Carry predictions about the system's own words over to the gold words that they match."""
    ours, theirs = _lay_out(gold), _lay_out(system)
    if ours.characters != theirs.characters:
        at = _first_difference(*(np.frombuffer(s.characters, np.uint8) for s in (ours, theirs)))
        word, other = (int(np.searchsorted(side.ends, at, "right")) for side in (ours, theirs))
        raise CorpusError(
            f"the texts differ in more than their spaces: {system.describe(other)} where "
            f"{gold.describe(word)}. Both must hold the same text"
        )
    partners = np.full(len(gold), -1)
    plain, other_plain = (np.flatnonzero(~side.in_multiword) for side in (ours, theirs))
    here, there = _shared(_spans(ours)[plain], _spans(theirs)[other_plain])
    matches = plain[here], other_plain[there]
    partners[matches[0]] = matches[1]
    for words, others in _multiword_stretches((ours, theirs), matches):
        for word, other in _common_subsequence(_folded(gold, words), _folded(system, others)):
            partners[words[word]] = others[other]

    def carried(values: Ints) -> Ints:
        return np.append(values, np.int32(UNLABELLED))[partners]

    matched = partners[partners >= 0]
    confidence = predictions.confidence
    return replace(
        predictions,
        tags=carried(predictions.tags),
        layers={name: carried(values) for name, values in predictions.layers.items()},
        confidence=None if confidence is None else np.append(confidence, np.nan)[partners],
        spurious=np.delete(predictions.tags, matched),
        splitting=(
            _agreement(_sentence_spans(gold, ours), _sentence_spans(system, theirs)),
            _agreement(_spans(ours), _spans(theirs)),
            Score.of(len(gold), len(system), len(matched)),
        ),
    )


def _lay_out(text: TaggedText) -> CharacterSpans:
    forms = WordTable()
    ids: list[Ints] = [np.zeros(0, np.int32)]
    inside = [np.zeros(0, np.bool_)]
    for batch in text.originals:
        ids.append(forms.number(written_tokens(batch)[0], add=True))
        inside.append(multiword_ranges(batch)[2])
    form_ids, spellings = np.concatenate(ids), forms.spans().strings()
    tokens = weave(Picked(table_of(list(map(_visible, spellings))), form_ids))
    # A multiword token is written at its last word, and its other words are empty.
    written = np.flatnonzero(np.array(list(map(bool, spellings)), bool)[form_ids])
    owners = np.append(written, len(text) - 1)[np.searchsorted(written, np.arange(len(text)))]
    starts, ends = (edge[owners].astype(np.int64) for edge in (tokens.starts, tokens.ends))
    return CharacterSpans(tokens.data, starts, ends, np.concatenate(inside))


def _visible(form: str) -> str:
    return "".join(filter(str.isprintable, canonical(form))).replace(" ", "")


def check_same_words(gold: TaggedText, system: TaggedText) -> None:
    """Sentence ends may differ, and so may the ways in which one word can be encoded."""
    numbers = Numbering()
    ours, theirs = (numbers.of(map(canonical, t.words))[t.word_ids] for t in (gold, system))
    if not np.array_equal(ours, theirs):
        at = _first_difference(ours, theirs)
        raise CorpusError(
            f"{system.describe(at)} where {gold.describe(at)}. Tag the gold tokens, or pass --raw "
            "to score a tagger that split the text its own way"
        )


def _first_difference(ours: np.ndarray, theirs: np.ndarray) -> int:
    return int(np.append(ours[: len(theirs)] != theirs[: len(ours)], True).argmax())


def _spans(layout: CharacterSpans) -> Longs:
    return layout.starts << 32 | layout.ends


def _sentence_spans(text: TaggedText, layout: CharacterSpans) -> Longs:
    return layout.starts[text.bounds[:-1]] << 32 | layout.ends[text.bounds[1:] - 1]


def _shared(spans: Longs, others: Longs) -> tuple[Longs, Longs]:
    """Where each side has the spans that both have."""
    return np.intersect1d(spans, others, return_indices=True)[1:]


def _agreement(spans: Longs, others: Longs) -> Score:
    sizes = (int(np.count_nonzero(np.diff(side, prepend=-1))) for side in (spans, others))
    return Score.of(next(sizes), next(sizes), len(_shared(spans, others)[0]))


def _multiword_stretches(
    sides: tuple[CharacterSpans, CharacterSpans], matches: tuple[Longs, Longs]
) -> Iterator[tuple[range, range]]:
    """The words of each side that are matched by spelling. They lie between the plain `matches`."""
    edges, crossed = [], []
    for side, matched in zip(sides, matches, strict=True):
        edges += [np.append(0, matched + 1), np.append(matched, len(side.starts))]
        crossed.append(np.searchsorted(matched, np.flatnonzero(side.in_multiword)))
    for first, stop, other_first, other_stop in np.transpose(edges)[np.union1d(*crossed)].tolist():
        yield from _stretches(
            _Walk(sides[0], first, stop), _Walk(sides[1], other_first, other_stop)
        )


class _Walk:
    """One side's words from `at` up to `stop`, taken in order."""

    def __init__(self, layout: CharacterSpans, at: int, stop: int) -> None:
        self.layout, self.at, self.stop = layout, at, stop

    def __bool__(self) -> bool:
        return self.at < self.stop

    def start(self) -> float:
        return self.layout.starts[self.at] if self else np.inf

    def reach(self) -> int:
        """Where the next word's multiword token ends, or 0 if it has none."""
        return self.layout.ends[self.at] if self.layout.in_multiword[self.at] else 0

    def is_within(self, reach: int) -> bool:
        """A multiword token need only begin before `reach`, since it then carries that further."""
        if not self:
            return False
        return self.start() < reach if self.reach() else self.layout.ends[self.at] <= reach


def _stretches(ours: _Walk, theirs: _Walk) -> Iterator[tuple[range, range]]:
    """Which words belong to a stretch at its edges is as the official scorer has it."""
    while ours and theirs:
        reach = ours.reach() or theirs.reach()
        earlier = min(ours, theirs, key=_Walk.start)
        if not reach or (not earlier.reach() and ours.start() != theirs.start()):
            earlier.at += 1
        if not reach:
            continue
        first, other_first = ours.at, theirs.at
        while ours.is_within(reach) or theirs.is_within(reach):
            earlier = min(ours, theirs, key=_Walk.start)
            reach = max(reach, earlier.reach())
            earlier.at += 1
        if (ours.at, theirs.at) == (first, other_first):
            # A token with no visible character lies within nothing, and is passed over.
            earlier.at += 1
        yield range(first, ours.at), range(other_first, theirs.at)


def _folded(text: TaggedText, words: range) -> list[str]:
    return [canonical(word).lower() for word in text.spell(words.start, words.stop)]


def _common_subsequence(words: list[str], others: list[str]) -> Iterator[tuple[int, int]]:
    """The places of a longest common subsequence. `longest[i][j]` is for what follows i and j."""
    longest = [[0] * (len(others) + 1) for _ in range(len(words) + 1)]
    for i in reversed(range(len(words))):
        for j in reversed(range(len(others))):
            skipping = max(longest[i + 1][j], longest[i][j + 1])
            longest[i][j] = longest[i + 1][j + 1] + 1 if words[i] == others[j] else skipping
    i = j = 0
    while longest[i][j]:
        if words[i] == others[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif longest[i + 1][j] == longest[i][j]:
            i += 1
        else:
            j += 1
