"""WordNet as English's dictionary: its lemmas, each with its word class and its inflected forms."""

import re
from collections import defaultdict
from collections.abc import Iterator

from english_text import WORDNET

# Each word class with its regular endings. To the tagger it is only its place here, counted from 1.
ENDINGS = {"noun": ["s"], "verb": ["s", "ed", "ing"], "adj": ["er", "est"], "adv": []}


def wordnet_entries() -> Iterator[tuple[str, str, int]]:
    """Each form with its lemma and its word class. Phrases are left out."""
    for number, name in enumerate(ENDINGS, 1):
        exceptions = {form: lemmas for form, *lemmas in _rows(f"{name}.exc")}
        # How many of each lemma's senses occur in WordNet's tagged texts.
        uses = {row[0]: int(row[5 + int(row[3])]) for row in _rows(f"index.{name}")}
        irregular = {
            lemma
            for form in exceptions
            if not form.endswith(("ing", "s"))
            for lemma in exceptions[form]
        }
        lemmas_of = defaultdict(list)
        for lemma in uses:
            for form in _regular_forms(lemma, name, lemma in irregular):
                lemmas_of[form].append(lemma)
        lemmas_of.update(exceptions)
        for lemma in uses:
            # Many a plural is also a rare lemma, such as the game of `anagrams`.
            if uses[lemma] or lemma not in lemmas_of:
                lemmas_of[lemma] = [lemma, *lemmas_of[lemma]]
        for form, lemmas in lemmas_of.items():
            # `dies` is of `die`, and not of the element `Dy`, which is far less used.
            most = max(uses.get(lemma, 0) for lemma in lemmas)
            for lemma in lemmas:
                if "_" not in form and (lemma == form or 3 * uses.get(lemma, 0) >= most):
                    yield form, lemma, number


def _rows(name: str) -> list[list[str]]:
    """The fields of each line, but for the licence, which is indented."""
    lines = (WORDNET / name).read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith(" ")]


def _regular_forms(lemma: str, word_class: str, irregular: bool) -> list[str]:
    """Those that WordNet leaves to rules. It lists `tapped` and `sang`, so those need none."""
    endings = ENDINGS[word_class]
    if re.fullmatch("[^aeiou]+[aeiou][^aeiouwxy]", lemma):
        endings = [ending for ending in endings if ending == "s"]
    forms = [_inflected(lemma, ending) for ending in endings if not (irregular and ending == "ed")]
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
