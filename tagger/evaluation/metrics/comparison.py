"""How far a score can be trusted, and whether and where two systems really differ.

Resampling goes by sentences, since the errors within one go together. Sentences with the same
statistics are interchangeable, so a resample draws only how many it has of each kind, and its cost
does not grow with the corpus. The seed is fixed, so that figures repeat.
"""

from dataclasses import dataclass

import numpy as np

from tagger.arrays import Flags, Ints, Longs
from tagger.evaluation.inputs import TaggedText
from tagger.evaluation.metrics.tags import Score

# So many of the sentences where they disagree are spelled out, with at most so many words.
MAX_DISAGREEMENTS, MAX_WORDS = 200, 80
RESAMPLES = 1_000
SHUFFLES = 9_999
SEED = 0


@dataclass(frozen=True)
class TagDifference:
    """One gold tag: each system's F1, and the tokens of that tag that each alone gets right."""

    gold: int
    f1: float
    other_f1: float
    difference: float
    wins: int
    losses: int


@dataclass(frozen=True)
class DisputedToken:
    """The word `position` of a disagreement's `words`. A system that lacks the word has None."""

    position: int
    gold: str
    predicted: str | None
    other: str | None


@dataclass(frozen=True)
class Disagreement:
    sentence: int
    place: str
    words: list[str]
    tokens: list[DisputedToken]


@dataclass(frozen=True)
class SystemComparison:
    """Another system on the same tokens. `difference` is positive where it is the worse one."""

    system: str
    accuracy: float
    difference: float
    difference_interval: tuple[float, float]
    p_value: float
    # Tokens that only the first system gets right, and that only this one does.
    wins: int
    losses: int
    # Its accuracy in those of the scored layers that it has.
    layers: dict[str, float]
    # The tags that change most tokens come first.
    tags: dict[str, TagDifference]
    # The numbers of all the sentences that they tag differently, and the most one-sided of them.
    differing_sentences: list[int]
    disagreements: list[Disagreement]


def tag_differences(
    gold: TaggedText, scores: dict[str, Score], others: dict[str, Score], wins: Flags
) -> dict[str, TagDifference]:
    """`wins` marks the tokens that only the first system gets right."""
    won = dict(zip(gold.tags, np.bincount(gold.tag_ids[wins]).tolist(), strict=False))
    differences = {}
    for tag, ours in scores.items():
        if ours.gold:
            theirs, gained = others[tag], won.get(tag, 0)
            lost = gained - (ours.correct - theirs.correct)
            f1s = ours.f1, theirs.f1, ours.f1 - theirs.f1
            differences[tag] = TagDifference(ours.gold, *f1s, gained, lost)
    return dict(sorted(differences.items(), key=lambda item: -abs(item[1].wins - item[1].losses)))


def find_disagreements(
    gold: TaggedText, names: list[str], tags: Ints, others: Ints, leads: Longs
) -> tuple[list[int], list[Disagreement]]:
    """`leads` is how many more of each sentence's tokens the first system gets right."""
    differs, labels = (tags != others) & gold.labelled, [*names, None]
    [sentences] = np.nonzero(gold.per_sentence(differs))
    found = []
    for sentence in sentences[
        np.argsort(-abs(leads[sentences]), kind="stable")[:MAX_DISAGREEMENTS]
    ]:
        start, end = gold.bounds[sentence : sentence + 2].tolist()
        token = start + int(differs[start:end].argmax())
        first = max(start, min(token - MAX_WORDS // 4, end - MAX_WORDS))
        stop, cut = min(end, first + MAX_WORDS), first > start
        disputed = [
            DisputedToken(
                at - first + cut, names[gold.tag_ids[at]], labels[tags[at]], labels[others[at]]
            )
            for at in (first + np.flatnonzero(differs[first:stop])).tolist()
        ]
        words = ["…"] * cut + gold.spell(first, stop) + ["…"] * (stop < end)
        found.append(Disagreement(int(sentence) + 1, gold.locate(token), words, disputed))
    return (sentences + 1).tolist(), found


def ratio_interval(parts: Longs, wholes: Longs) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of sum(parts) / sum(wholes). No whole is 0."""
    base = wholes.max() + 1
    kinds, counts = np.unique(parts * base + wholes, return_counts=True)
    draws = np.random.default_rng(SEED).multinomial(len(parts), counts / len(parts), RESAMPLES)
    ratios = np.sort((draws @ (kinds // base)) / (draws @ (kinds % base)))
    tail = RESAMPLES // 40
    return float(ratios[tail]), float(ratios[-1 - tail])


def paired_p_value(differences: Longs) -> float:
    """Two-sided approximate randomisation.

    How often is the total at least as far from 0 when each sentence's two results are swapped on
    the toss of a coin?
    """
    sizes, counts = np.unique(np.abs(differences), return_counts=True)
    heads = np.random.default_rng(SEED).binomial(counts, 0.5, (SHUFFLES, len(counts)))
    extreme = np.abs((2 * heads - counts) @ sizes) >= abs(differences.sum())
    return (int(extreme.sum()) + 1) / (SHUFFLES + 1)
