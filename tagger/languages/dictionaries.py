"""Where dictionaries come from: simplemma's lemmas, wordfreq's words, or a user's file."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import partial

from tagger.corpus.sources import read_lines
from tagger.errors import CorpusError, TaggerError, needs_extra
from tagger.files import StrPath
from tagger.languages.named_models import code_of
from tagger.languages.treebanks import similar_languages
from tagger.model.model import Parameters, Source
from tagger.model.words.dictionary import Dictionary
from tagger.training.dictionary import FormList, Language, ListedForm

# Where simplemma's code is not the usual one. Its Serbo-Croatian list has both scripts, and the
# Norwegian that `no` stands for is Bokmål.
SIMPLEMMA_CODES = {"bs": "hbs", "hr": "hbs", "sr": "hbs", "no": "nb", "sme": "se", "fil": "tl"}
WORDFREQ_CODES = "ja", "zh"
# A dictionary of the right language lists well over this share of a corpus's lower-case words.
FEW_LISTED = 0.4
SIMPLEMMA = Source(
    "simplemma",
    "https://github.com/adbar/simplemma",
    "ODbL 1.0, CC BY-SA and others, as its licenses folder says for each list",
    "Adrien Barbaresi, from Michal Měchura's lemmatization lists, Wiktionary by way of Kaikki, "
    "FreeLing, spaCy's lookups, UniMorph and Eleni Metheniti's Wikinflection",
)
WORDFREQ = Source(
    "wordfreq",
    "https://github.com/rspeer/wordfreq",
    "CC BY-SA 4.0",
    "Robyn Speer, from Wikipedia, OpenSubtitles, SUBTLEX, Google Books Ngrams and the other "
    "sources that its README names",
)


def language_of(
    name: str | None = None,
    dictionary: StrPath | Mapping[str, str | None] | None = None,
    encoding: str = "utf-8",
) -> Language:
    """What `--language` and `--dictionary` bring to training. The user's entries come first."""
    lists = []
    if isinstance(dictionary, Mapping):
        forms = [(form, lemma or "", 0) for form, lemma in dictionary.items()]
        lists.append(FormList(Source("a dictionary"), forms.__iter__))
    elif dictionary is not None:
        forms = read_dictionary(os.fspath(dictionary), encoding)
        lists.append(FormList(Source(f"dictionary {os.path.basename(dictionary)}"), forms.__iter__))
    if name is None:
        return Language(None, lists)
    code = _code(name)
    source, key = public_dictionary(code), _key(code)
    if source is WORDFREQ:
        with needs_extra("cjk"):
            import wordfreq  # noqa: F401
    if source:
        read = _wordfreq_forms if source is WORDFREQ else _simplemma_forms
        lists.append(FormList(source._replace(name=f"{source.name}, {key}"), partial(read, key)))
    return Language(code, lists)


def public_dictionary(code: str) -> Source | None:
    """The library that has the language's dictionary."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    if _key(code) in WORDFREQ_CODES:
        return WORDFREQ
    return SIMPLEMMA if _key(code) in SUPPORTED_LANGUAGES else None


def dictionary_notes(trained: Parameters) -> Iterator[str]:
    """What the user should hear about a dictionary that is missing, or hardly fits the corpus."""
    code = trained.provenance.language
    if trained.dictionary is not None:
        dictionary, words = Dictionary(trained.dictionary), trained.counts.words.strings()
        words = [word for word in words if word[:1].isalpha() and word == word.lower()]
        if (listed := sum(word in dictionary for word in words)) < FEW_LISTED * len(words):
            yield (
                f"the dictionary lists only {listed:,} of the corpus's {len(words):,} lower-case "
                "words, so it may help little; check its language, script and encoding"
            )
    elif code:
        hint = "" if code_of(code) else similar_languages(code)
        yield f"there is no dictionary for the language {code}; --dictionary adds your own.{hint}"


def _code(name: str) -> str:
    """The code for a language's English name, or else the code or locale as it was given."""
    if isinstance(name, str) and (code := code_of(name)):
        return code
    if not (isinstance(name, str) and re.fullmatch("[A-Za-z]{2,20}([-_][A-Za-z0-9]+){0,4}", name)):
        raise TaggerError(f"the language must be a code such as fr or pt-BR, not {name!r:.60}")
    return name


def _key(code: str) -> str:
    """The libraries' name for a code or a locale."""
    language = re.split("[-_]", code)[0].lower()
    return SIMPLEMMA_CODES.get(language, language)


def _simplemma_forms(key: str) -> Iterator[ListedForm]:
    from simplemma.strategies import DefaultDictionaryFactory

    for form, lemma in DefaultDictionaryFactory(cache_max_size=0).get_dictionary(key).items():
        yield form, lemma, 0


def _wordfreq_forms(key: str) -> Iterator[ListedForm]:
    """The commonest first. The word class is the Zipf frequency: log10 of uses in a billion."""
    from wordfreq import get_frequency_list

    for centibels, words in enumerate(get_frequency_list(key, "large")):
        for word in words:
            yield word, "", max(round(9 - centibels / 100), 1)


def read_dictionary(path: str, encoding: str = "utf-8") -> list[ListedForm]:
    """A word on each line, and its lemma after a tab if that is known."""
    forms, shape = [], "expected a word, and perhaps a tab and its lemma"
    for line, row in read_lines(path, encoding):
        form, *rest = map(str.strip, row.split("\t"))
        if not form or len(rest) > 1:
            raise CorpusError(f"{path}:{line}: {shape}. Words with their tags go in --lexicon")
        lemma = "".join(rest)
        forms.append((form, "" if lemma in ("_", "-") and lemma != form else lemma, 0))
    if fault := _misreading(forms):
        raise CorpusError(f"{path}: {fault}; {shape}")
    return forms


def _misreading(forms: list[ListedForm]) -> str | None:
    """Why the file is some other kind of word list, if it is."""
    if not forms:
        return "it is empty"
    if 2 * sum(not lemma and bool(re.search(r"\w[,;]", form)) for form, lemma, _ in forms) > len(
        forms
    ):
        return "its lines have commas or semicolons"
    pairs = [(form, lemma) for form, lemma, _ in forms if lemma]
    if 2 * sum(lemma.isupper() and not form.isupper() for form, lemma in pairs) > len(pairs):
        return "its second column holds tags, which go in --lexicon"
    if 2 * sum(lemma[0].isdigit() and not form[0].isdigit() for form, lemma in pairs) > len(pairs):
        return "its second column holds numbers"
    # A lemma has several forms far more often than a form has several lemmas.
    if 1.5 * len({form for form, _ in pairs}) + 10 < len({lemma for _, lemma in pairs}):
        return "its lemmas seem to come first"
    return None
