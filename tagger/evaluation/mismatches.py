"""Signs that the two sides of an evaluation do not name their tags alike."""

from collections import Counter

from tagger.corpus.sources import abridge
from tagger.errors import TaggerError
from tagger.evaluation.precision_recall import Score
from tagger.evaluation.predictions import Predictions
from tagger.evaluation.tagged_text import TaggedText

# When each side has this share of its tokens under tags that the other lacks, say so, or refuse.
SUSPECT_SHARE, HOPELESS_SHARE = 0.05, 0.75


def check_tagsets(gold: TaggedText, system: Predictions, scores: dict[str, Score]) -> list[str]:
    """Notes for the report, from the `scores` of each tag."""
    inventory, gold_tags = set(system.inventory), set(gold.tags)
    only_gold = +Counter({tag: s.gold for tag, s in scores.items() if tag not in inventory})
    only_given = +Counter({tag: s.predicted for tag, s in scores.items() if tag not in gold_tags})
    apart = min(only_gold.total(), only_given.total()) / gold.labelled.sum()
    if apart < SUSPECT_SHARE:
        return []
    ours, theirs = (abridge([*dict(side.most_common())], 5) for side in (only_gold, only_given))
    column = f" ({gold.column})" if gold.column else ""
    message = (
        f"the tagsets differ: only {gold.name}{column} has {ours}, and only {system.name} has "
        f"{theirs}. Choose the gold column with --column, or map both to one tagset with "
        "--tagset universal or --tagset FILE"
    )
    if apart > HOPELESS_SHARE:
        raise TaggerError(message)
    return [message]
