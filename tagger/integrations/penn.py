"""Stand-ins for NLTK's `pos_tag` and `pos_tag_sents`, which need neither NLTK nor a download."""

from collections.abc import Iterable
from functools import cache

from tagger.api import Tagger
from tagger.collector import Uncollected
from tagger.corpus.tagsets import Tagset
from tagger.decoding.results import Pairs
from tagger.errors import TaggerError
from tagger.integrations.treebank_tokens import TreebankTokens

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
def _english(lang: str) -> TreebankTokens:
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
