"""Restoring words that are spelled otherwise inside a token: `dá` `me` `lo` are da, me and lo.

An edit is some letters, a space, and the letters that replace them. A word has one at its start,
one at its end, and one for its accents, and each is mostly " ", which changes nothing. Which ones
may apply depends on the context, and the narrowest context that training kept decides. Of those
edits, the commonest that gives a known word is taken. Letters are decomposed and in lower case.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, pairwise, product
from typing import Protocol
from unicodedata import normalize

from tagger.tokenizer.conventions import MAX_EDITS, Rule

NO_EDIT = " "
ACCENTS = frozenset(map(chr, range(0x300, 0x370)))
# An edit is kept for a context if it has this share of it.
MIN_SHARE = 0.15
# A corpus with fewer respelled forms than this has only typos, or forms that rules list whole.
MIN_FORMS = 4
# A form that has fewer of its words' letters than this, like del, teaches nothing about others.
MIN_SHARED = 4


class Vocabulary(Protocol):
    def knows(self, word: str) -> bool: ...


def _contexts(parts: Sequence[str], index: int) -> tuple[list[str], list[str], list[str]]:
    """Those for a part's start, end and accents, each from the widest to the narrowest."""
    before, part, after = ["^", *parts, "$"][index : index + 3]
    accents = "".join(sorted(ACCENTS.intersection(part)))
    start = [f"start {index > 0}", part[:1], before[-1:], part[:2], part]
    end = [f"end {after != '$'}", after[:1], after, part[-1:], part[-2:], part[-3:], part]
    inside = [f"accents {after != '$'} {accents}", part[-1:], part[-3:], part]
    start, end, inside = ([*accumulate(path, "{} {}".format)] for path in (start, end, inside))
    return start, end, inside


def _edited(part: str, start: str, end: str, accents: str) -> str:
    """The part after three edits, or "" if it has not the letters for them."""
    (old_start, new_start), (old_end, new_end) = start.split(" "), end.split(" ")
    kept = part[len(old_start) : len(part) - len(old_end)]
    if part.lower() != old_start + kept.lower() + old_end:
        return ""
    word = new_start + kept.replace(accents.strip(), "") + new_end
    if part.isupper() and len(part) > 1:
        return word.upper()
    return word.capitalize() if part.istitle() else word


def respeller(
    edits: dict[str, list[str]], vocabulary: Vocabulary | None
) -> Callable[..., list[str] | None]:
    """A function from the written parts of a token to its words, or to None if none changes."""

    def choices(contexts: list[str]) -> list[str]:
        return next((edits[each] for each in reversed(contexts) if each in edits), [NO_EDIT])

    @lru_cache(maxsize=1 << 15)
    def respell(*written: str) -> list[str] | None:
        parts = [normalize("NFD", part) for part in written]
        folded, words = [part.lower() for part in parts], list(written)
        for index, part in enumerate(parts):
            possible = product(*map(choices, _contexts(folded, index)))
            found = [word for each in possible if (word := _edited(part, *each))] or [part]
            word = next(filter(vocabulary.knows, found), found[0]) if vocabulary else found[0]
            if word != part:
                words[index] = normalize("NFC", word)
        return None if words == list(written) else words

    return respell


def written_parts(form: str, words: Sequence[str]) -> list[str] | None:
    """The form, cut into the parts that stand for its words; or None if it is too unlike them."""
    spelled, ends = "".join(words).lower(), [*accumulate(map(len, words))]
    if not all(words):
        return None
    if spelled == form.lower():
        return [form[start:end] for start, end in pairwise([0, *ends])]
    # Letters that differ across a word's end go to the next word, as far as it has any.
    blocks = SequenceMatcher(None, form.lower(), spelled, autojunk=False).get_opcodes()
    cuts = [
        max(i, j - (stop - end))
        for end in ends[:-1]
        for _, i, j, at, stop in blocks
        if at < end <= stop
    ]
    cuts = [cut - form[:cut].endswith("-") for cut in cuts]
    parts = [form[start:end] for start, end in pairwise([0, *cuts, len(form)])]
    shared = sum(stop - at for kind, _, _, at, stop in blocks if kind == "equal")
    return parts if len(parts) == len(words) and all(parts) and shared >= MIN_SHARED else None


def infixed_forms(readings: Collection[Rule]) -> list[Rule]:
    """Where a clitic comes inside its word, as in realizar-se-á, let every clitic do so."""
    hosts, clitics = {}, Counter[str]()
    for form, words in readings:
        stem, *rest = form.split("-")
        if len(rest) == 2 and words == (stem + rest[1], rest[0]):
            hosts[rest[1]] = stem
        elif len(rest) == 1 and words == (stem, *rest):
            clitics.update(rest)
    pairs = product(hosts.items(), [each for each, count in clitics.items() if count >= MIN_FORMS])
    return [(f"{stem}-{clitic}-{end}", (stem + end, clitic)) for (end, stem), clitic in pairs]


def _edits_between(part: str, word: str) -> Iterator[str]:
    lost = ACCENTS.intersection(part).difference(word)
    accent = min(lost) if lost and part.replace(min(lost), "") == word else ""
    part = part.replace(accent, "")
    i, j, size = 0, 0, len(part)
    if part != word:
        i, j, size = SequenceMatcher(None, part, word, autojunk=False).find_longest_match()
    yield f"{part[:i]} {word[:j]}"
    yield f"{part[i + size :]} {word[j + size :]}"
    yield f"{accent} "


def learn_edits(tokens: Iterable[tuple[Sequence[str], Sequence[str]]]) -> dict[str, list[str]]:
    """The edits of each context, from different tokens as their written parts and their words."""
    pairs = [[[normalize("NFD", word) for word in side] for side in token] for token in tokens]
    if sum(parts != words for parts, words in pairs) < MIN_FORMS:
        return {}
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    wider: dict[str, str] = {}
    for parts, words in pairs:
        for index, pair in enumerate(zip(parts, words, strict=True)):
            for contexts, edit in zip(_contexts(parts, index), _edits_between(*pair), strict=True):
                wider.update(zip(contexts, ["", *contexts], strict=False))
                for context in contexts:
                    counts[context][edit] += 1
    kept = {"": [NO_EDIT]}
    for context, seen in counts.items():
        common, least = seen.most_common(MAX_EDITS), MIN_SHARE * seen.total()
        kept[context] = [edit for edit, count in common if count >= least] or [NO_EDIT]
    return {context: kept[context] for context in counts if kept[context] != kept[wider[context]]}
