"""Stand-ins for NLTK's `pos_tag` and `pos_tag_sents`, which need neither NLTK nor a download.

They take tokens as NLTK's tokenisers give them: with Treebank escapes, and with compounds unsplit.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from tagger.api import Tagger
from tagger.collector import Uncollected
from tagger.corpus.batch import Spans
from tagger.corpus.tagsets import Tagset
from tagger.decoding.results import Pairs
from tagger.errors import TaggerError
from tagger.model.words.canonical import canonical

# Our model knows the Web Treebank's revised tags. Code written for NLTK expects the classic ones.
_CLASSIC = {
    "-LRB-": "(",
    "-RRB-": ")",
    "HYPH": ":",
    "NFP": ":",
    "ADD": "NN",
    "GW": "NN",
    "AFX": "JJ",
}
# Words that have only one classic tag.
_FIXED = (
    dict.fromkeys(["to", "To", "TO"], "TO")
    | dict.fromkeys([":", ";", "--", "..."], ":")
    | {mark: mark for mark in ("``", "''", "#")}
)
ESCAPES = {
    "``": '"',
    "''": '"',
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
}
_SPECIAL = re.compile("-|``|''")
_COMPOUND = re.compile(r"[^\W_][\w.,'’\\/]*(?:-[\w.,'’\\/]+)+")
# Penn tags and Universal ones.
_NOUNS, _NAMES = {"NN", "NNS", "NOUN"}, {"NNP", "NNPS", "PROPN"}
_ADJECTIVES, _NUMBERS = {"JJ", "JJR", "JJS", "ADJ"}, {"CD", "NUM"}
_VERBS = {"VB", "VBP", "VBZ", "VBD", "VERB"}
_PARTICLES = {"RP", "IN", "ADP"}
_NOMINALS = _NOUNS | _NAMES | _ADJECTIVES | _NUMBERS | {"$"}


class UnsupportedLanguageError(TaggerError, NotImplementedError):
    """NLTK raises NotImplementedError here, and its users may catch that."""


def pos_tag(tokens: Iterable[str], tagset: str | None = None, lang: str = "eng") -> Pairs:
    """Tag one English sentence with Penn tags, or with NLTK's twelve `universal` ones."""
    english, names = _english(lang), _names(tagset)
    if isinstance(tokens, str):
        raise TypeError("expected a list of words, not one string")
    return [(word, names[_FIXED.get(word, tag)]) for word, tag in english.tag(list(tokens))]


def pos_tag_sents(
    sentences: Iterable[Iterable[str]], tagset: str | None = None, lang: str = "eng"
) -> list[Pairs]:
    """Tag many sentences, each as `pos_tag` would."""
    with Uncollected() as uncollected:
        return [uncollected.hide(pos_tag(tokens, tagset, lang)) for tokens in sentences]


@cache
def _english(lang: str) -> "TreebankTokens":
    if lang != "eng":
        raise UnsupportedLanguageError(
            f"pos_tag knows only lang='eng', not {lang!r}; train a Tagger for another language"
        )
    return TreebankTokens(Tagger.load("en-penn"))


@cache
def _names(tagset: str | None) -> dict[str, str]:
    tags = [*_english("eng").tagger.tags, *_FIXED.values()]
    names = [_CLASSIC.get(tag, tag) for tag in tags]
    if tagset == "universal":
        names = Tagset(tagset).rename(names)
    elif tagset:
        raise TaggerError(f"unknown tagset {tagset!r}; choose 'universal', or None for Penn tags")
    return dict(zip(tags, names, strict=True))


class TreebankTokens:
    """English UD splits `well-known` at its hyphen. So do we, and then join the parts' tags.

    A model that is not from English UD gets an escape spelled out only if it does not know it.
    """

    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger
        self._noun, self._adjective = ("NN", "JJ") if "JJ" in tagger.tags else ("NOUN", "ADJ")
        self._english = tagger.model.parameters.provenance.language == "en"
        self._escapes = {e: s for e, s in ESCAPES.items() if self._english or not self._knows(e)}

    def is_guessed(self, word: str) -> bool:
        return not self._knows(self._escapes.get(word, word))

    def _knows(self, word: str) -> bool:
        """Whether the model has seen it with a tag, or its lexicon lists it."""
        model, spelled = self.tagger.model, Spans.of([canonical(word)])
        [known], [listed] = (
            model.vocabulary.words.number(spelled),
            model.lexicon_words.number(spelled),
        )
        return bool(listed >= 0 or (known >= 0 and not model.unlabelled[known]))

    def tag(self, words: list[str]) -> Pairs:
        if not all(type(word) is str for word in words) or not _SPECIAL.search(" ".join(words)):
            return self.tagger.tag(words)
        parts: list[str] = []
        bounds = [0]
        for word in words:
            if (
                "-" in word
                and self._english
                and _COMPOUND.fullmatch(word)
                and not self._knows(word)
            ):
                parts += re.split("(-)", word)
            else:
                parts.append(self._escapes.get(word, word))
            bounds.append(len(parts))
        tags = [tag for _, tag in self.tagger.tag(parts)]
        return [
            (
                word,
                tags[a] if b == a + 1 else self._joined(tags[a:b], parts[b - 1], tags[b : b + 1]),
            )
            for word, (a, b) in zip(words, pairwise(bounds), strict=True)
        ]

    def _joined(self, tags: list[str], head: str, after: list[str]) -> str:
        """A compound before a noun is an adjective, unless it is a name or is made of nouns."""
        first, last = tags[0], tags[-1]
        modifies = bool(after) and after[0] in _NOMINALS
        if last in _NAMES or (last == "NNS" and not (modifies and first in _NUMBERS)):
            return last
        if last in _NOUNS and (all(t in _NOUNS for t in tags[::2]) or not modifies):
            return self._adjective if first in _NUMBERS | _ADJECTIVES else last
        if modifies:
            return self._adjective
        if last in _PARTICLES or (first in _NOUNS and head.endswith("ing")):
            return self._noun
        if last in _NUMBERS or (last in _VERBS and not head.endswith("ed")) or head.endswith("ly"):
            return last
        return self._adjective
