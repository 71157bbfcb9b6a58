"""Signs that the two sides of an evaluation do not name their tags alike."""

from collections import Counter

from tagger.corpus.findings import near_miss_note, near_misses
from tagger.corpus.sources import abridge
from tagger.errors import TaggerError
from tagger.evaluation.precision_recall import Score
from tagger.evaluation.predictions import Predictions
from tagger.evaluation.tagged_text import TaggedText

# When each side has this share of its tokens under tags that the other lacks, say so, or refuse.
SUSPECT_SHARE, HOPELESS_SHARE = 0.05, 0.75
SLIPS_SHOWN = 5


def check_tagsets(gold: TaggedText, system: Predictions, scores: dict[str, Score]) -> list[str]:
    """Notes for the report, from the `scores` of each tag."""
    inventory, gold_tags = set(system.inventory), set(gold.tags)
    only_gold = +Counter({tag: s.gold for tag, s in scores.items() if tag not in inventory})
    only_given = +Counter({tag: s.predicted for tag, s in scores.items() if tag not in gold_tags})
    apart = min(only_gold.total(), only_given.total()) / gold.labelled.sum()
    slips = _slips(gold, system, only_gold, only_given)
    if len(slips) > SLIPS_SHOWN:
        slips[SLIPS_SHOWN:] = [
            f"{len(slips) - SLIPS_SHOWN:,} more of the tags look like such slips"
        ]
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
    ours = near_misses(only_gold, set(system.inventory))
    theirs = near_misses(only_given, set(gold.tags))
    for tag, meant in theirs.items():
        if ours.get(meant) == tag and only_gold[meant] > only_given[tag]:
            del ours[meant]
    theirs = {tag: meant for tag, meant in theirs.items() if ours.get(meant) != tag}
    if system.source:
        return _located(gold, ours) + _located(system.source, theirs)
    given = (near_miss_note(system.name, *pair, only_given[pair[0]]) for pair in theirs.items())
    return [*_located(gold, ours), *given]


def _located(text: TaggedText, slips: dict[str, str]) -> list[str]:
    if not slips:
        return []
    counts, firsts = text.tag_counts(), text.first_tokens().tolist()
    return [
        near_miss_note(text.locate(first), tag, slips[tag], counts[tag])
        for tag, first in zip(text.tags, firsts, strict=True)
        if tag in slips
    ]
