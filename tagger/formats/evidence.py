"""Signs, in a sample, that words are already split, or already tagged."""

import re
from collections import Counter
from collections.abc import Sequence

from tagger.corpus.tagsets import is_well_known
from tagger.errors import CorpusError

# The marks that end a sentence, and those that may still follow them.
STOPS = (
    ".",
    "!",
    "?",
    "!!",
    "?!",
    "!?",
    "??",
    "!!!",
    "???",
    "。",
    "\uff01",
    "\uff1f",
    "؟",
    "।",
    "\u06d4",
)
CLOSERS = ('"', "''", "”", "\u2019", "»", ")", "]", "-RRB-", "」", "』")
# Fewer tokens than this show nothing by their statistics.
MIN_SAMPLE = 20


class DoubtfulFormat(CorpusError):
    """A source that could be read in two ways."""


def has_attached_punctuation(token: str) -> bool:
    """Whether a word still has the punctuation that follows it. A full stop may be its own."""
    return token[-1:] in tuple(",;!?。\uff0c") and token[-2:-1].isalpha()


def ends_in_attached_stop(line: str) -> bool:
    return bool(re.search(r"[^\W\d_]{2}\.$", line[-3:]))


def are_names(cells: Sequence[str]) -> bool:
    """Whether these could be a header's names. An index has none."""
    names = [cell for cell in cells if cell]
    plain = all(re.fullmatch(r"#|_*[^\W_][^/<>!?,]*(?<!\.)", name) for name in names)
    return plain and len(set(names)) == len(names)


def are_tags(pairs: Sequence[tuple[str, str]], source: str, format: str) -> bool:
    """Whether what follows these words is beyond doubt their tags. Real doubt is an error."""
    tags = Counter(tag for _, tag in pairs)
    stops = [tag for word, tag in pairs if word in (",", *STOPS)]
    shared = sum(word.isalpha() and tag in stops for word, tag in pairs)
    punctuated = 0 < len(stops) <= len(pairs) / 2 and shared <= len(pairs) / 50
    if len(tags) < 2 or (not punctuated and "".join(word for word, _ in pairs).isupper()):
        return False
    vocabulary = {word for word, _ in pairs}
    # Few tags are words too.
    names = {tag for tag in tags if tag[0].isalpha()}
    if len(names & vocabulary) >= len(names) / 4:
        return False
    capitals = not any(tag[0].islower() or tag[0].isdigit() for tag in tags)
    known = [tag for tag in tags if is_well_known(tag.upper())]
    if sum(tags[tag] for tag in known) >= 0.9 * len(pairs):
        # Short ones, such as IN, TO and MD, are words and abbreviations too.
        named = [tag for tag in known if tag in names]
        long = any(len(tag) > 2 for tag in named)
        if len(named) > 3 or (capitals and (long or (punctuated and len(named) > 1))):
            return True
    recurring = len(pairs) >= MIN_SAMPLE and 3 <= len(tags) <= 0.6 * len(pairs)
    # A word seldom changes its tag.
    steady = recurring and punctuated and len(set(pairs)) <= 1.2 * len(vocabulary)
    wordlike = sum(count for tag, count in tags.items() if tag[0].islower() or tag[0].isdigit())
    if steady and len(names) > 3 and wordlike <= len(pairs) / 20:
        return True
    if steady or (capitals and (recurring or (punctuated and len(tags) > 2))):
        raise DoubtfulFormat(
            f"{source}: this may be running text, or words that already have tags, such as "
            f"{pairs[0][0][:40]!r} with {pairs[0][1][:40]!r}; pass --from text or --from {format}"
        )
    return False


def wrong_guess(place: str, format: str) -> CorpusError:
    return CorpusError(
        f"{place}: the first lines looked like {format} format, but this one looks like running "
        f"text; pass --from text or --from {format}"
    )
