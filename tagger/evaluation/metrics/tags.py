"""Precision, recall and F1 of each tag, and the tags that are confused, with examples."""

from dataclasses import dataclass

import numpy as np

from tagger.arrays import Doubles, Ints, Longs
from tagger.corpus.batch import UNLABELLED
from tagger.evaluation.inputs import TaggedText

COMMON_ERRORS = 12
WORDS_SHOWN = 5
EXAMPLES_SHOWN = 3
CONTEXT_WORDS = 12


@dataclass(frozen=True)
class Score:
    """How many things the gold text has, how many the system gave, and how many agree."""

    gold: int
    predicted: int
    correct: int
    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, gold: int, predicted: int, correct: int) -> "Score":
        shares = correct / (predicted or 1), correct / (gold or 1)
        return cls(gold, predicted, correct, *shares, 2 * correct / (gold + predicted or 1))


def tag_scores(
    names: list[str], truth: Ints, predictions: Ints, spurious: Ints
) -> dict[str, Score]:
    """Commonest first. `spurious` are the tags of words that the gold text does not have."""
    gold, predicted, correct = (
        np.bincount(tags + 1, minlength=len(names) + 1)[1:]
        for tags in (truth, np.append(predictions, spurious), truth[truth == predictions])
    )
    order = sorted(np.flatnonzero(gold + predicted), key=lambda tag: (-gold[tag], names[tag]))
    return {names[t]: Score.of(int(gold[t]), int(predicted[t]), int(correct[t])) for t in order}


@dataclass(frozen=True)
class Confusion:
    """`predicted` is None where the system gave no tag, or had no such token."""

    gold: str
    predicted: str | None
    count: int


@dataclass(frozen=True)
class Example:
    sentence: int
    before: str
    word: str
    after: str
    confidence: float | None


@dataclass(frozen=True)
class CommonError(Confusion):
    # The words that it befalls most, with their counts.
    words: dict[str, int]
    examples: list[Example]


def find_errors(
    text: TaggedText, names: list[str], truth: Ints, predictions: Ints, confidence: Doubles | None
) -> tuple[list[Confusion], list[CommonError]]:
    """Every confusion, commonest first, and the first few in detail."""
    wrong = np.flatnonzero((truth != predictions) & (truth != UNLABELLED))
    labels = [None, *names]
    codes = truth[wrong].astype(np.int64) * len(labels) + predictions[wrong] + 1
    kinds, counts = _commonest(codes)
    confusions = [
        Confusion(names[kind // len(labels)], labels[kind % len(labels)], count)
        for kind, count in zip(kinds, counts, strict=True)
    ]
    details = [
        _in_detail(text, confusion, wrong[codes == kind], confidence)
        for confusion, kind in zip(confusions[:COMMON_ERRORS], kinds, strict=False)
    ]
    return confusions, details


def _commonest(values: Ints | Longs) -> tuple[list[int], list[int]]:
    kinds, counts = np.unique(values, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return kinds[order].tolist(), counts[order].tolist()


def _in_detail(
    text: TaggedText, confusion: Confusion, tokens: Longs, confidence: Doubles | None
) -> CommonError:
    word_ids = text.word_ids[tokens]
    words, counts = _commonest(word_ids)
    firsts = [int(tokens[(word_ids == word).argmax()]) for word in words[:WORDS_SHOWN]]
    examples = [example_of(text, token, confidence) for token in firsts]
    return CommonError(
        confusion.gold,
        confusion.predicted,
        confusion.count,
        {example.word: count for example, count in zip(examples, counts, strict=False)},
        examples[:EXAMPLES_SHOWN],
    )


def example_of(text: TaggedText, token: int, confidence: Doubles | None) -> Example:
    sentence = int(np.searchsorted(text.bounds, token, "right"))
    start, end = text.bounds[sentence - 1 : sentence + 1].tolist()
    first, stop = max(start, token - CONTEXT_WORDS), min(end, token + 1 + CONTEXT_WORDS)
    sureness = np.nan if confidence is None else float(confidence[token])
    return Example(
        sentence,
        " ".join(["…"] * (first > start) + text.spell(first, token)),
        text.spell(token, token + 1)[0],
        " ".join(text.spell(token + 1, stop) + ["…"] * (stop < end)),
        None if np.isnan(sureness) else sureness,
    )
