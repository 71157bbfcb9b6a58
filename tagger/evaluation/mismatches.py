"""Signs that a system and the gold text do not belong together, so that a score would mislead."""

from collections import Counter

import numpy as np

from tagger.arrays import Flags
from tagger.corpus.findings import near_miss_note, near_misses
from tagger.corpus.sources import abridge
from tagger.errors import TaggerError
from tagger.evaluation.inputs import TaggedText
from tagger.evaluation.metrics.tags import Score
from tagger.evaluation.predictions import Predictions
from tagger.model.model import Model

# When each side has this share of its tokens under tags that the other lacks, say so, or refuse.
SUSPECT_SHARE, HOPELESS_SHARE = 0.05, 0.75
SLIPS_SHOWN = 5
# A stretch of text was trained on if it has no unknown word where fresh text would have this many.
MISSING_UNKNOWNS = 30


def check_held_out(gold: TaggedText, name: str, model: Model, known: Flags) -> list[str]:
    """A note if the model was trained on the gold text. `known` flags the words that it has seen.

    By Good and Turing, fresh text has unknown words as often as training had words seen only once.
    """
    sightings, known = model.parameters.counts.word_totals(), known[gold.labelled]
    stretches = np.diff(np.flatnonzero(~np.pad(known, 1))) - 1
    rate = np.count_nonzero(sightings == 1) / sightings.sum()
    seen = stretches[(stretches * rate >= MISSING_UNKNOWNS) | (stretches == sightings.sum())].sum()
    if seen < SUSPECT_SHARE * len(known):
        return []
    part = "" if seen == len(known) else f"about {seen / len(known):.0%} of it "
    return [
        f"{gold.name}: {part}looks like the training text of {name}, which knows every word there, "
        "so the scores are too high. Score on other sentences, or cross-validate with --folds"
    ]


def check_tagsets(gold: TaggedText, system: Predictions, scores: dict[str, Score]) -> list[str]:
    """Notes if the two sides do not name their tags alike, from the `scores` of each tag."""
    inventory, gold_tags = set(system.inventory), set(gold.tags)
    only_gold = +Counter({tag: s.gold for tag, s in scores.items() if tag not in inventory})
    only_given = +Counter({tag: s.predicted for tag, s in scores.items() if tag not in gold_tags})
    apart = min(only_gold.total(), only_given.total()) / gold.labelled.sum()
    slips = _slips(gold, system, only_gold, only_given)
    if apart < SUSPECT_SHARE:
        return slips
    ours, theirs = (abridge([*dict(side.most_common())], 5) for side in (only_gold, only_given))
    column = f" ({gold.column})" if gold.column else ""
    message = (
        f"the tagsets differ: only {gold.name}{column} has {ours}, and only {system.name} has "
        f"{theirs}. Choose the gold column with --column, or map both to one tagset with "
        "--tagset universal or --tagset FILE"
    )
    if apart > HOPELESS_SHARE:
        raise TaggerError(". ".join([message, *slips[:1]]))
    return [message, *slips]


def _slips(
    gold: TaggedText, system: Predictions, only_gold: Counter[str], only_given: Counter[str]
) -> list[str]:
    """Tags that one side lacks, but has nearly. The rarer of two such tags is the slip."""
    meant = near_misses(only_gold, {*system.inventory}) | near_misses(only_given, {*gold.tags})
    counts = only_gold + only_given
    for tag in sorted(meant, key=counts.__getitem__):
        if tag in meant and meant.get(meant[tag]) == tag:
            del meant[meant[tag]]
    notes = []
    for tag in [*meant][:SLIPS_SHOWN]:
        text = gold if tag in only_gold else system.source
        place = text.locate(text.first_tokens()[text.tags.index(tag)]) if text else system.name
        notes.append(near_miss_note(place, tag, meant[tag], counts[tag]))
    more = len(meant) - len(notes)
    return notes + [f"{more:,} more of the tags look like such slips"] * bool(more)
