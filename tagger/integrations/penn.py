"""Stand-ins for NLTK's `pos_tag` and `pos_tag_sents`, which need neither NLTK nor a download."""

from collections.abc import Iterable
from functools import cache

from tagger.api import Tagger
from tagger.corpus.tagsets import Tagset
from tagger.errors import TaggerError
from tagger.model.results import Pairs, collector_paused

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
_ALWAYS_TO = frozenset({"to", "To", "TO"})


class UnsupportedLanguageError(TaggerError, NotImplementedError):
    """NLTK raises NotImplementedError here, and its users may catch that."""


def pos_tag(tokens: Iterable[str], tagset: str | None = None, lang: str = "eng") -> Pairs:
    """Tag one English sentence with Penn tags, or with NLTK's twelve `universal` ones."""
    return _renamed(_english(lang).tag(tokens), _names(tagset))


def pos_tag_sents(
    sentences: Iterable[Iterable[str]], tagset: str | None = None, lang: str = "eng"
) -> list[Pairs]:
    """Tag many sentences, each as `pos_tag` would."""
    tagger, names = _english(lang), _names(tagset)
    with collector_paused():
        return [_renamed(tagger.tag(tokens), names) for tokens in sentences]


def _renamed(pairs: Pairs, names: dict[str, str]) -> Pairs:
    return [(word, names["TO" if word in _ALWAYS_TO else tag]) for word, tag in pairs]


@cache
def _english(lang: str) -> Tagger:
    if lang != "eng":
        raise UnsupportedLanguageError(
            f"pos_tag knows only lang='eng', not {lang!r}; train a Tagger for another language"
        )
    return Tagger.load("en-penn")


@cache
def _names(tagset: str | None) -> dict[str, str]:
    tags = _english("eng").tags
    names = [_CLASSIC.get(tag, tag) for tag in tags]
    if tagset == "universal":
        names = Tagset(tagset).rename(names)
    elif tagset:
        raise TaggerError(f"unknown tagset {tagset!r}; choose 'universal', or None for Penn tags")
    return dict(zip(tags, names, strict=True))
