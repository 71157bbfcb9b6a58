"""Do confidences mean what they say, and what does checking the lowest ones gain?"""

from dataclasses import dataclass

import numpy as np

from tagger.arrays import Doubles, Flags

BINS = 10
REVIEWED_SHARES = (0.01, 0.05, 0.10)


@dataclass(frozen=True)
class Bin:
    """The tokens whose confidence is from `low` up to `high`."""

    low: float
    high: float
    tokens: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Review:
    """The result of correcting the least confident `share` of tokens, those up to `threshold`."""

    share: float
    tokens: int
    threshold: float
    errors_found: float
    gain: float
    accuracy: float


@dataclass(frozen=True)
class Calibration:
    expected_error: float
    bins: list[Bin]
    review: list[Review]


def calibrate(confidence: Doubles, correct: Flags) -> Calibration:
    places = np.minimum((confidence * BINS).astype(np.intp), BINS - 1)
    sizes = np.bincount(places, minlength=BINS).tolist()
    claimed, earned = (np.bincount(places, each, BINS).tolist() for each in (confidence, correct))
    bins = [
        Bin(i / BINS, (i + 1) / BINS, size, claimed[i] / size, earned[i] / size)
        for i, size in enumerate(sizes)
        if size
    ]
    gaps = sum(bin.tokens * abs(bin.confidence - bin.accuracy) for bin in bins)
    ranked, errors = np.sort(confidence), confidence[~correct]
    review = [_review(ranked, errors, share) for share in REVIEWED_SHARES]
    return Calibration(gaps / len(correct), bins, review)


def _review(ranked: Doubles, errors: Doubles, share: float) -> Review:
    """`ranked` has every token's confidence in rising order, and `errors` the wrong tokens'."""
    size = max(1, round(share * len(ranked)))
    threshold = ranked[size - 1]
    below, through = (np.searchsorted(ranked, threshold, side) for side in ("left", "right"))
    # Of the tokens that tie at the threshold, a reviewer sees a fair sample.
    tied = (errors == threshold).sum() * (size - below) / (through - below)
    found = float((errors < threshold).sum() + tied)
    return Review(
        share,
        size,
        float(threshold),
        errors_found=found / max(len(errors), 1),
        gain=found / len(ranked),
        accuracy=1 - (len(errors) - found) / len(ranked),
    )
