"""Signs, in a sample, that words are already split, or already tagged; and how."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tagger.corpus.parsing import CorpusBatch
from tagger.corpus.splice import first_bytes
from tagger.corpus.tag_column import COLUMNS
from tagger.corpus.tagsets import is_brown, is_well_known
from tagger.errors import CorpusError
from tagger.formats.base import Head, Layout, Options
from tagger.formats.plain.slash import MARKUP, SlashParser
from tagger.formats.plain.vertical import STOPS

_SAMPLE_TOKENS = 400
# So many lines with no punctuation at all have been cleaned, and are sentences.
_MANY_LINES = 100
# Fewer tokens than this show nothing by their statistics.
MIN_SAMPLE = 20


def has_attached_punctuation(token: str) -> bool:
    """Whether a word still has the punctuation that follows it. A full stop may be its own."""
    return token[-1:] in tuple(",;!?。\uff0c") and token[-2:-1].isalpha()


def ends_in_attached_stop(line: str) -> bool:
    return bool(re.search(r"[^\W\d_]{2}\.$", line[-3:]))


def is_prose(cell: str) -> bool:
    """Whether this is more than a name such as New York."""
    words = cell.split()
    punctuated = ends_in_attached_stop(cell) or any(map(has_attached_punctuation, words))
    return len(words) > 4 or (len(words) > 1 and punctuated)


def are_names(cells: Sequence[str]) -> bool:
    """Whether these could be a header's names. An index has none."""
    names = [cell for cell in cells if cell]
    plain = all(re.fullmatch(r"#|_*[^\W_][^/<>!?,]*(?<!\.)", name) for name in names)
    return plain and len(set(names)) == len(names)


def are_tags(pairs: Sequence[tuple[str, str]]) -> bool | None:
    """Whether what follows these words is their tags, or None if that is in doubt."""
    tags = Counter(tag for _, tag in pairs)
    stops = [tag for word, tag in pairs if word in (",", *STOPS)]
    shared = sum(word.isalpha() and tag in stops for word, tag in pairs)
    punctuated = 0 < len(stops) <= len(pairs) / 2 and shared <= len(pairs) / 50
    if len(tags) < 2 or (not punctuated and "".join(word for word, _ in pairs).isupper()):
        return False
    vocabulary = {word for word, _ in pairs}
    names = {tag for tag in tags if tag[0].isalpha()}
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
    is_possible = steady or (capitals and (recurring or (punctuated and len(tags) > 2)))
    return None if is_possible else False


def doubtful_tags(source: str, format: str, row: str) -> CorpusError:
    return CorpusError(
        f"{source}: this may be running text, or words that already have tags, such as "
        f"{row[:60]!r}; pass --from text or --from {format}"
    )


def wrong_guess(place: str, format: str) -> CorpusError:
    return CorpusError(
        f"{place}: the first lines looked like {format} format, but this one looks like running "
        f"text; pass --from text or --from {format}"
    )


def resembles_tokens(head: Head, options: Options) -> bool:
    detached = attached = lines = 0
    bare = True
    for row in map(str.strip, head.lines()):
        if not row:
            if lines and not detached and not options.expects_tags:
                return False
            continue
        # French sets a space before ! and ?, so only full stops and commas are evidence.
        tokens = re.sub(r"(^|\s)\.(\s+\.)+(?!\S)", " ", row).split()
        detached += tokens.count(".") + tokens.count(",")
        attached += sum(map(has_attached_punctuation, tokens)) + ends_in_attached_stop(row)
        if attached > detached / 4:
            return False
        lines += 1
        bare = bare and "".join(row.split()).isalnum()
        if detached >= _MANY_LINES:
            break
    if bare:
        return lines >= (2 if options.expects_tags else _MANY_LINES)
    return detached > lines / 3


def _refuse_untagged(foreign_initials: bytes, batch: CorpusBatch) -> None:
    """Refuse a sentence that is mostly untagged, since its slashes belong to its words.

    No tag begins with one of the `foreign_initials`.
    """
    assert batch.tags is not None and batch.malformed is not None
    foreign = np.zeros(256, np.bool_)
    foreign[list(foreign_initials)] = True
    untagged = foreign[first_bytes(batch.tags)]
    untagged[batch.malformed] = True
    if untagged.any():
        counts = np.add.reduceat(untagged, batch.bounds[:-1], dtype=np.int32)
        if (prose := (counts > 1) & (2 * counts > np.diff(batch.bounds))).any():
            raise wrong_guess(batch.locate(batch.bounds[prose.argmax()]), "slash")


def _sample(head: Head) -> Iterator[list[str]]:
    """The tokens of each line. Blank lines and markup have none."""
    tokens = 0
    for line in head.lines():
        row = (re.sub(MARKUP, " ", line) if "<" in line else line).split()
        yield row[:_SAMPLE_TOKENS]
        if (tokens := tokens + len(row)) >= _SAMPLE_TOKENS:
            return


def _pairs(tokens: list[str], separator: str) -> list[tuple[str, str]]:
    pieces = (token.rpartition(separator) for token in tokens)
    return [(word, tag) for word, _, tag in pieces if word and tag]


def _best_pairs(tokens: list[str]) -> tuple[str, list[tuple[str, str]]]:
    """The separator that more of the tokens have, and those tokens split at it."""
    slashed, underscored = _pairs(tokens, "/"), _pairs(tokens, "_")
    return ("_", underscored) if len(underscored) > len(slashed) else ("/", slashed)


def resembles_slash(head: Head, options: Options) -> bool:
    tokens: list[str] = []
    tagged = 0
    for row in filter(None, _sample(head)):
        # Dates, fractions and web addresses have slashes of their own.
        found = len(_best_pairs([t for t in row if "://" not in t and t.strip("0123456789/")])[1])
        if options.expects_tags and found == len(row) > 1:
            return True
        tokens += row
        tagged += found
        # Running text on a pipe must not wait for a full sample.
        if not options.expects_tags and tagged < 0.6 * len(tokens):
            return False
    pairs = _best_pairs(tokens)[1]
    if options.expects_tags:
        # A lone `and/or` is too little to go on.
        return tagged > 0.6 * len(tokens) and (tagged > 1 or pairs[0][1].isupper())
    verdict = len(pairs) >= 0.9 * len(tokens) and are_tags(pairs)
    if verdict is None:
        raise doubtful_tags(head.name, "slash", tokens[0])
    return verdict


def slash_layout(head: Head, options: Options) -> Layout:
    if isinstance(options.column, str) and options.column not in COLUMNS:
        raise CorpusError(f"{head.name}: unknown column {options.column!r}; slash has no columns")
    rows: list[list[str]] = []
    on_trial = options.guessed and not options.expects_tags
    for row in _sample(head):
        rows.append(row)
        tags = "".join(tag for _, tag in _best_pairs(row)[1])
        if len(row) > 1 and tags.lower() != tags and not on_trial:
            break
    separator, pairs = _best_pairs([token for row in rows for token in row])
    distinct = {tag for _, tag in pairs}
    is_lower_brown = "".join(distinct).islower() and is_brown(map(str.upper, distinct))
    # The count of tokens on each line: none, one, or more.
    shape = "".join(str(min(len(row), 2)) for row in rows).strip("0")
    in_column = "11" in shape and "2" not in shape
    at_stops = in_column and "0" not in shape and any(word in STOPS for word, _ in pairs)
    one_a_line = at_stops or (in_column and "0" in shape)
    parser = SlashParser(separator, is_lower_brown, one_a_line, at_stops)
    letters = b"" if any(tag[0].islower() for tag in distinct) else bytes(range(97, 123))
    return Layout(parser, check=partial(_refuse_untagged, letters) if on_trial else None)
