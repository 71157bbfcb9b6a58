"""Take analyses apart, so that what is learned of `Case=Gen` serves every analysis that has it."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from tagger.arrays import Doubles, Ints
from tagger.model.layers.choice import LANES, TAG_PARTS

# A part of a tag is worth its weights if it tells this share of the tag's tokens from the others.
MIN_SHARE = 0.004
# A tag's commonest analyses are also parts of themselves.
WHOLE_PARTS = 4
# Fine tags are taken apart where one tag has more of them than this.
FEW_FINE_TAGS = 24
SHARED_PARTS = 48


def number_parts(
    columns: Mapping[str, list[str]], tag_bounds: Ints, counts: Doubles
) -> list[list[int]]:
    """The parts of each analysis: its tag's own, and then the attributes that all tags share."""
    features = columns.get("feats", [""] * len(counts))
    attributes = [list(dict.fromkeys(value.split("|"))) if value else [] for value in features]
    parts: list[list[int]] = [[] for _ in attributes]
    for first, stop in pairwise(tag_bounds.tolist()):
        pieces = (
            _pieces(columns["xpos"][first:stop]) if "xpos" in columns else [[]] * (stop - first)
        )
        held = [[*a, *b] for a, b in zip(attributes[first:stop], pieces, strict=True)]
        for number, group in enumerate(_groups(held, counts[first:stop].tolist())):
            for analysis in group:
                parts[first + analysis].append(number)
    holders = Counter(attribute for held in attributes for attribute in held)
    shared = {
        name: number
        for number, (name, _) in enumerate(holders.most_common(SHARED_PARTS), TAG_PARTS)
    }
    for own, names in zip(parts, attributes, strict=True):
        own += [shared[name] for name in names if name in shared]
    return parts


def _groups(held: Sequence[Sequence[object]], counts: list[float]) -> list[tuple[int, ...]]:
    """The parts of one tag, most useful first, each as the analyses that have it."""
    holders: dict[object, list[int]] = defaultdict(list)
    for analysis, names in enumerate(held):
        for name in names:
            holders[name].append(analysis)
    groups = [*map(tuple, holders.values()), *((at,) for at in range(min(len(held), WHOLE_PARTS)))]
    shares = {group: sum(counts[at] for at in group) / sum(counts) for group in groups}
    worth = {
        group: min(share, 1 - share) for group, share in shares.items() if len(group) < len(held)
    }
    needed = sum(share >= MIN_SHARE for share in worth.values())
    # Lesser parts fill up the last lanes, which cost nothing more.
    size = min(max(-(-needed // LANES), 1) * LANES, TAG_PARTS)
    return sorted(worth, key=worth.__getitem__, reverse=True)[:size]


def _pieces(fine_tags: list[str]) -> list[list[tuple[int, str]]]:
    """A tag of a large set is a row of fields, as in `ncn+jca`, or else of letters."""
    if len(set(fine_tags)) <= FEW_FINE_TAGS:
        return [[(0, tag)] for tag in fine_tags]
    if len(set(map(len, fine_tags))) == 1:
        return [list(enumerate(tag)) for tag in fine_tags]
    rows = [re.findall(r"\w+", tag) for tag in fine_tags]
    if all(len(row) < 2 for row in rows):
        return [list(enumerate(tag)) for tag in fine_tags]
    return [[*enumerate(row[:1]), *enumerate(row[:0:-1], 1)] for row in rows]
