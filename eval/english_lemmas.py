"""WordNet as English's dictionary: its lemmas, each with its word class and its inflected forms."""

import re
from collections import defaultdict
from collections.abc import Iterator

from english_text import WORDNET

# To the tagger, a word class is only its place here, counted from 1.
WORD_CLASSES = "noun", "verb", "adj", "adv"


def wordnet_entries() -> Iterator[tuple[str, str, int]]:
    """Each form with its lemma and its word class. Phrases are left out."""
    for number, name in enumerate(WORD_CLASSES, 1):
        irregular = defaultdict(list)
        for form, *lemmas in _rows(f"{name}.exc"):
            for lemma in lemmas:
                irregular[lemma].append(form)
        # The index counts each lemma's senses that occur in WordNet's tagged texts.
        attested = {row[0]: row[5 + int(row[3])] != "0" for row in _rows(f"index.{name}")}
        forms = {
            lemma: [*irregular[lemma], *_regular_forms(lemma, name, irregular[lemma])]
            for lemma in attested
            if "_" not in lemma
        }
        inflected = {form for lemma in forms for form in forms[lemma] if form != lemma}
        for lemma in forms:
            # Many a plural is also a rare lemma, such as the game of `anagrams`.
            if attested[lemma] or lemma not in inflected:
                yield from ((form, lemma, number) for form in (lemma, *forms[lemma]))


def _rows(name: str) -> list[list[str]]:
    """The fields of each line, but for the licence, which is indented."""
    lines = (WORDNET / name).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith(" ")]


def _regular_forms(lemma: str, word_class: str, irregular: list[str]) -> list[str]:
    """Those that WordNet leaves to rules. `tapped` is listed, so `tap` has no `taped`."""
    endings = {"noun": ["s"], "verb": ["s", "ed", "ing"], "adj": ["er", "est"], "adv": []}
    forms = [
        _inflected(lemma, ending)
        for ending in endings[word_class]
        if ending == "s" or lemma + lemma[-1] + ending not in irregular
    ]
    if word_class == "noun" and lemma.endswith("man"):
        forms.append(lemma.removesuffix("man") + "men")
    return forms if lemma[-1].isalpha() and len(lemma) > 1 else []


def _inflected(lemma: str, ending: str) -> str:
    if re.search("[^aeiou]y$", lemma) and ending != "ing":
        return lemma[:-1] + ("ies" if ending == "s" else "i" + ending)
    if ending == "s":
        return lemma + ("es" if re.search("([sxz]|[cs]h)$", lemma) else "s")
    if ending == "ing" and re.search("[eoyi]e$", lemma):
        return lemma + ending
    return lemma.removesuffix("e") + ending
