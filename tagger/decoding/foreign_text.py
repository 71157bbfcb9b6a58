"""Noticing text that is plainly not in a model's language."""

import unicodedata
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tagger.arrays import Flags
from tagger.corpus.batch import Batch, Spans, Tagging
from tagger.corpus.splice import take
from tagger.model.model import Model
from tagger.model.words.canonical import canonical

SAMPLE_WORDS = 400
COMMON_WORDS = 100
# A smaller corpus says too little of what its language's words are.
MIN_TRAINING_WORDS = 1_000
# A large corpus quotes other languages, so a word rarer than this counts as unknown.
MIN_FREQUENCY = 2e-6


class _Language(NamedTuple):
    scripts: set[str]
    common: set[str]
    # The shares of its words that are common, and that would be new (by Good-Turing).
    common_share: float
    new_share: float
    size: float
    # For each word of the vocabulary, and last for any other.
    unfamiliar: Flags


def _script(word: str) -> str:
    return unicodedata.name(word[0], "?").split()[0]


@lru_cache(maxsize=1)
def _language(model: Model) -> _Language:
    totals = model.counts.word_totals()
    commonest = np.argsort(-totals, kind="stable")[:2000]
    ranked = zip(take(model.counts.words, commonest).strings(), totals[commonest], strict=True)
    words = [(word, count) for word, count in ranked if word.isalpha()]
    common, size = words[:COMMON_WORDS], max(1.0, totals.sum())
    scripts = Counter(_script(word) for word, _ in words)
    rare = (totals > 0.5) & (totals < MIN_FREQUENCY * size)
    return _Language(
        {script for script, count in scripts.items() if 50 * count > len(words)},
        {word.lower() for word, _ in common},
        sum(count for _, count in common) / size,
        totals[rare | ((totals > 0.5) & (totals < 1.5))].sum() / size,
        size,
        np.append(rare, True),
    )


def foreign_text(model: Model, batch: Batch, tagging: Tagging) -> str | None:
    """Why the opening of a batch is not the model's language, if it plainly is not."""
    guessed = tagging.guessed[:SAMPLE_WORDS]
    if 10 * np.count_nonzero(guessed) <= len(guessed):
        return None
    words = [canonical(word) for word in take(batch.words, slice(SAMPLE_WORDS)).strings()]
    words = [word for word in words if word[:1].isalpha()]
    language = _language(model)
    scripts = Counter(script for script in map(_script, words) if script not in language.scripts)
    if language.scripts and scripts.total() > max(1, len(words) / 2):
        return f"it is mostly in {scripts.most_common(1)[0][0].title()} script"
    # Names are unknown in any language, and a list of terms has no common words.
    plain = [word for word in words if word == word.lower() and word.isalpha()]
    if len(plain) < 3 or language.size < MIN_TRAINING_WORDS:
        return None
    unknown = language.unfamiliar[model.vocabulary.words.number(Spans.of(plain))].mean()
    surplus = (unknown - language.new_share) / max(0.01, 1 - language.new_share)
    common = sum(word.lower() in language.common for word in words) / len(words)
    if surplus > 0.3 + 0.6 / len(plain) ** 0.5 and common < 0.4 * language.common_share:
        return f"{unknown:.0%} of its first words are unknown"
    return None
