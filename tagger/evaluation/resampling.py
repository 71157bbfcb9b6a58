"""Intervals and significance. The unit is the sentence, since errors within one go together.

Sentences with the same statistics are interchangeable, so a resample draws only how many it has of
each kind. Its cost does not grow with the corpus. The seed is fixed, so that figures repeat.
"""

import numpy as np

from tagger.arrays import Longs

RESAMPLES = 1_000
SHUFFLES = 9_999
SEED = 0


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
