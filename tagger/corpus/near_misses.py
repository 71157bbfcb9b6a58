"""Tags that look like slips of the hand for other tags."""

from collections.abc import Collection, Mapping

from tagger.corpus.tagsets import is_well_known

# Short tags are all one edit from each other, as NN, NNS and NNP are.
MIN_MISSPELT_LENGTH = 3
# Within one corpus, the tag that was meant is at least this common.
MIN_MEANT_COUNT = 5


def near_misses(
    counts: Mapping[str, int], accepted: Collection[str] | None = None
) -> dict[str, str]:
    """Each suspect tag of `counts`, with the tag that was probably meant.

    A tag is suspect if it differs from another only in case, or if it is seen once and is one edit
    from another. The others are the `accepted` tags, or else the commoner ones of `counts`.
    """
    others = sorted(counts if accepted is None else accepted, key=lambda tag: -counts.get(tag, 0))
    by_letters = {_letters(tag): tag for tag in reversed(others)}
    common = [tag for tag in others if accepted is not None or counts[tag] >= MIN_MEANT_COUNT]
    found = {}
    for tag, count in counts.items():
        if accepted is not None and tag in accepted:
            continue
        meant: str | None = by_letters.get(_letters(tag), tag)
        if meant == tag and count == 1 and _may_be_misspelt(tag):
            meant = next((other for other in common if _one_edit_apart(tag, other)), None)
        if meant not in (None, tag):
            found[tag] = str(meant)
    return found


def near_miss_note(place: str, tag: str, meant: str, count: int) -> str:
    """`place` is where the tag is first seen."""
    how = "only in case" if tag.casefold() == meant.casefold() else "by one character"
    times = "once" if count == 1 else f"{count:,} times"
    return (
        f"{place}: the tag {tag!r}, seen {times}, differs {how} from {meant!r}, and counts as "
        "another tag"
    )


def _may_be_misspelt(tag: str) -> bool:
    """Standard tags were meant, and so were features, which differ as Person=1 and Person=2 do."""
    return len(tag) >= MIN_MISSPELT_LENGTH and not is_well_known(tag) and "=" not in tag


def _letters(tag: str) -> str:
    return tag.strip().casefold()


def _one_edit_apart(tag: str, other: str) -> bool:
    """Whether a character was added, dropped or changed, or two were swapped."""
    if abs(len(tag) - len(other)) > 1 or len(other) < MIN_MISSPELT_LENGTH:
        return False
    pairs = enumerate(zip(tag, other, strict=False))
    at = next((i for i, (a, b) in pairs if a != b), min(len(tag), len(other)))
    a, b = tag[at:], other[at:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or a[1::-1] + a[2:] == b
