"""Turning a corpus back into the running text that it was made from."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tagger.arrays import Flags
from tagger.corpus.batch import IndexedCorpus, Multiword, Spans
from tagger.tokenizer.conventions import UNSPACED_SCRIPTS, script_of

# The bits of `GoldText.answers`, as in structs.pxd.
STARTS_TOKEN, STARTS_SENTENCE, STARTS_MULTIWORD, STARTS_WORD = 1, 2, 4, 8
CLOSERS = {"''", '"', "'", "”", "’", "»", ")", "]"}


@dataclass(frozen=True)
class GoldText:
    text: bytes
    # For each byte, what starts there.
    answers: NDArray[np.uint8]
    # The words as they are written. A token like du, which has no part for each, counts as one.
    words: Spans


def write_out(
    corpus: IndexedCorpus,
    joined: Flags,
    multiwords: Sequence[Multiword],
    parts: Sequence[Sequence[str] | None],
) -> GoldText:
    """The corpus as one paragraph. `parts` are those that each multiword token is written in."""
    forms = Spans.of([*corpus.words, *(multiword.form for multiword in multiwords)])
    ids = corpus.word_ids.copy()
    spaced = ~joined
    spaced[corpus.bounds[1:] - 1] = True
    answers = np.full(len(ids) + 1, STARTS_TOKEN | STARTS_WORD, np.uint8)
    answers[corpus.bounds] |= STARTS_SENTENCE

    first = np.array([multiword.first for multiword in multiwords], np.intp)
    stop = np.array([multiword.stop for multiword in multiwords], np.intp)
    ids[first] = len(corpus.words) + np.arange(len(first))
    spaced[first] = spaced[stop - 1]
    answers[first] |= STARTS_MULTIWORD
    depth = np.zeros(len(ids) + 1, np.int32)
    depth[first + 1] += 1
    depth[stop] -= 1
    shown = np.cumsum(depth[:-1]) == 0
    ids, spaced, answers = ids[shown], spaced[shown], answers[:-1][shown]

    sizes = (forms.ends - forms.starts)[ids] + spaced
    starts = np.cumsum(sizes, dtype=np.int32) - sizes
    sources = np.repeat(forms.starts[ids] - starts, sizes)
    sources += np.arange(len(sources), dtype=np.int32)
    text = np.frombuffer(forms.data + b" ", np.uint8).take(sources)
    text[(starts + sizes - 1)[spaced]] = ord(" ")
    flags = np.zeros(len(text) + 1, np.uint8)
    flags[starts] = answers
    ends = starts + sizes - spaced
    for start, written in zip(starts[np.cumsum(shown)[first] - 1].tolist(), parts, strict=True):
        for part in (written or ())[:-1]:
            start += len(part.encode(errors="surrogatepass"))
            flags[start] = STARTS_WORD
    inner = np.flatnonzero(flags == STARTS_WORD)
    starts, ends = (np.sort(np.append(edges, inner)).astype(np.int32) for edges in (starts, ends))
    data = text.tobytes()
    return GoldText(data, flags, Spans(data, starts, ends))


def unspaced_edges(corpus: IndexedCorpus) -> tuple[Flags, Flags]:
    """Whether each token starts in a script without spaces, and whether it ends in one."""
    letters = {letter for word in corpus.words for letter in word[:1] + word[-1:]}
    unspaced = {letter for letter in letters if script_of(letter) in UNSPACED_SCRIPTS}
    edges = np.array([(word[:1] in unspaced, word[-1:] in unspaced) for word in corpus.words])
    return edges[corpus.word_ids, 0], edges[corpus.word_ids, 1]


def vary_final_stops(corpus: IndexedCorpus) -> IndexedCorpus:
    """Move every other final stop inside the closing quote or bracket that it follows.

    Where a corpus always sets the stop outside, the only stops before a quote are those of
    abbreviations. It would teach that `me.` is one in “It was me.”
    """
    stops = np.array([word == "." for word in corpus.words])
    closers = np.array([word in CLOSERS for word in corpus.words])
    ids, tags = corpus.word_ids.copy(), corpus.tag_ids.copy()
    last = corpus.bounds[1:][np.diff(corpus.bounds) > 2] - 1
    last = last[stops[ids[last]] & closers[ids[last - 1]]][::2]
    for column in ids, tags:
        column[last - 1], column[last] = column[last], column[last - 1]
    return replace(corpus, word_ids=ids, tag_ids=tags)


def guess_spacing(corpus: IndexedCorpus) -> Flags:
    """Whether each word is joined to the next, for a corpus that does not say."""
    leans_left, leans_right = np.zeros((2, len(corpus.words)), np.bool_)
    for number, word in enumerate(corpus.words):
        if word and not word.isalnum():
            leans_left[number], leans_right[number] = _leaning(word)
    enclitics, proclitics = _clitics(corpus)
    leans_left[enclitics] = leans_right[proclitics] = True
    left, right = leans_left[corpus.word_ids], leans_right[corpus.word_ids]
    for quote in {'"', "'"}.intersection(corpus.words):
        # Straight quotes open and close by turns within a sentence, and an odd one out closes.
        places = np.flatnonzero(corpus.word_ids == corpus.words.index(quote))
        sentences = np.searchsorted(corpus.bounds, places, side="right")
        to_come = np.searchsorted(sentences, sentences, side="right") - np.arange(len(places))
        opens = (to_come % 2 == 0) | (places == corpus.bounds[sentences - 1])
        left[places], right[places] = ~opens, opens
    starts_unspaced, ends_unspaced = unspaced_edges(corpus)
    right[:-1] |= left[1:] | starts_unspaced[1:] | ends_unspaced[:-1]
    return right


def _leaning(word: str) -> tuple[bool, bool]:
    """Whether a word is punctuation that is written against the word on its left, or its right."""
    if any(map(str.isalnum, word)):
        return False, False
    category = unicodedata.category(word[0])
    if word == "-":
        return True, True
    if category in ("Ps", "Pi", "Sc") or word[0] in "`¿¡":
        return False, True
    return category in ("Pe", "Pf") or word[0] in ".,;:!?%'…।؟،", False


def _clitics(corpus: IndexedCorpus) -> tuple[list[int], list[int]]:
    """Short words with an apostrophe that stand alone more often than inside others.

    Returns those like 's and n't, and those like l'.
    """
    counts = np.bincount(corpus.word_ids, minlength=len(corpus.words))
    marked = {
        number: word.replace("’", "'")
        for number, word in enumerate(corpus.words)
        if ("'" in word or "’" in word) and counts[number]
    }
    openers = set(corpus.word_ids[corpus.bounds[:-1][np.diff(corpus.bounds) > 0]].tolist())
    heads, tails = Counter[str](), Counter[str]()
    for number, word in marked.items():
        for size in range(2, min(len(word), 7)):
            heads[word[:size].lower()] += counts[number]
            tails[word[-size:].lower()] += counts[number]
    enclitics, proclitics = [], []
    for number, word in marked.items():
        left, _, right = word.partition("'")
        if not (left + right).isalpha():
            continue
        if not right:
            if len(left) <= 2 and counts[number] > heads[word.lower()]:
                proclitics.append(number)
        elif len(word) <= 3 and counts[number] > tails[word.lower()] and number not in openers:
            enclitics.append(number)
    return enclitics, proclitics
