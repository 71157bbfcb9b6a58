"""What the user should hear about a reading of a corpus, such as slips in its tags."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.sources import abridge
from tagger.corpus.splice import distinct, is_empty, take
from tagger.corpus.tagsets import is_well_known
from tagger.limits import MAX_TAGS

# With more rare tags than this, each one character from another, that is how the tagset is built.
MAX_SLIPS = 5
# Short tags are all one edit from each other, as NN, NNS and NNP are.
MIN_MISSPELT_LENGTH = 3
# Within one corpus, the tag that was meant is at least this common.
MIN_MEANT_COUNT = 5


@dataclass
class Findings:
    """They can be gathered for each batch apart, and merged in order."""

    # How far the reading has come, or None before it has begun.
    bytes_read: int | None = None
    remarks: list[str] = field(default_factory=list)
    # For each format that was guessed, the sources.
    guesses: dict[str, list[str]] = field(default_factory=dict)
    malformed: int = 0
    first_malformed: str = ""
    tag_counts: Counter[str] = field(default_factory=Counter)
    tags_by_source: Counter[str] = field(default_factory=Counter)
    # The file and line where each tag is first seen.
    tag_places: dict[str, str] = field(default_factory=dict)
    # The tags that a tagset kept as they were, for want of a new name.
    unmapped: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, batch: CorpusBatch) -> "Findings":
        findings = cls()
        if batch.malformed is not None and len(batch.malformed):
            [word] = take(batch.words, batch.malformed[:1]).strings()
            findings.malformed = len(batch.malformed)
            findings.first_malformed = f"{word[:40]!r} at {batch.locate(batch.malformed[0])}"
        return findings

    def restart(self) -> None:
        """Forget an earlier reading."""
        vars(self).update(vars(Findings(bytes_read=0)))

    def count_tags(self, batch: CorpusBatch) -> None:
        if not batch.tags or batch.chunk is None or len(self.tag_counts) > MAX_TAGS:
            return
        names, ids = distinct(batch.tags)
        self.tag_counts.update(dict(zip(names, np.bincount(ids).tolist(), strict=True)))
        self.tags_by_source[batch.chunk.source] += int(np.count_nonzero(~is_empty(batch.tags)))
        if not self.tag_places.keys() >= set(names):
            # Tags are numbered in order of appearance.
            firsts = np.searchsorted(np.maximum.accumulate(ids), np.arange(len(names)))
            for name, line in zip(names, batch.lines(firsts.tolist()).tolist(), strict=True):
                self.tag_places.setdefault(name, f"{batch.chunk.source}:{line}")

    def merge(self, later: "Findings") -> None:
        self.remarks += later.remarks
        for format, sources in later.guesses.items():
            self.guesses.setdefault(format, []).extend(sources)
        self.malformed += later.malformed
        self.first_malformed = self.first_malformed or later.first_malformed
        self.tag_counts.update(later.tag_counts)
        self.tags_by_source.update(later.tags_by_source)
        for tag, place in later.tag_places.items():
            self.tag_places.setdefault(tag, place)

    def notes(self) -> Iterator[str]:
        for format, sources in self.guesses.items():
            yield f"{abridge(sources, 2)}: read as {format}, by a guess; --from names the format"
        yield from self.remarks[:10]
        if len(self.remarks) > 10:
            yield f"and {len(self.remarks) - 10:,} more such notes"
        if self.malformed:
            yield (
                f"tokens that lack a word, a separator or a tag were read as untagged words: "
                f"{self.malformed:,}, the first being {self.first_malformed}"
            )
        if self.unmapped:
            words = sum(self.tag_counts[tag] for tag in self.unmapped)
            first = next(place for tag, place in self.tag_places.items() if tag in self.unmapped)
            yield (
                f"tags that the tagset does not map were kept: {abridge(sorted(self.unmapped))} "
                f"(words: {words:,}, the first at {first})"
            )
        yield from self._slips()

    def _slips(self) -> Iterator[str]:
        counts = {tag: count for tag, count in self.tag_counts.items() if tag}
        if len(counts) > MAX_TAGS:
            return
        recased, misspelt = [], []
        for tag, meant in near_misses(counts).items():
            if tag.casefold() == meant.casefold():
                recased.append((tag, meant))
            else:
                misspelt.append((tag, meant))
        for tag, meant in recased[:MAX_SLIPS] + (misspelt if len(misspelt) <= MAX_SLIPS else []):
            yield near_miss_note(self.tag_places[tag], tag, meant, counts[tag])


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
