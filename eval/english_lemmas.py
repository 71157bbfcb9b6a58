"""WordNet as English's dictionary: its lemmas, each with its word class and its inflected forms."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain

from english_text import WORDNET

# Each word class with its regular endings. To the tagger it is only its place here, counted from 1.
ENDINGS = {"noun": ["s"], "verb": ["s", "ed", "ing"], "adj": ["er", "est"], "adv": []}
# Of the lemmas that share a form, one that is so many times rarer than another is left out.
RARITY = 3


def wordnet_entries() -> Iterator[tuple[str, str, int]]:
    """Each form with its lemma and its word class. Phrases are left out."""
    for number, name in enumerate(ENDINGS, 1):
        uses, spellings = _uses(number), _spellings(name)
        exceptions = {form: lemmas for form, *lemmas in _rows(f"{name}.exc")}
        pasts = (form for form in exceptions if not form.endswith(("ing", "s")))
        irregular = {lemma for form in pasts for lemma in exceptions[form]}
        forms = {lemma: _regular_forms(lemma, name, lemma in irregular) for lemma in spellings}
        regular = {*chain.from_iterable(forms.values())}
        lemmas_of = defaultdict(list)
        for lemma in spellings:
            # Many a plural is also a lemma of its own, such as `oxen`, or the game of `anagrams`.
            plural = name == "noun" and exceptions.get(lemma, [lemma])[0] != lemma
            if not plural and (uses[lemma] or lemma not in regular):
                for form in lemma, *(form for form in forms[lemma] if form not in exceptions):
                    lemmas_of[form].append(lemma)
        for form, lemmas in exceptions.items():
            lemmas_of[form] += lemmas
        for form, lemmas in lemmas_of.items():
            most = max(uses[lemma] for lemma in lemmas)
            for lemma in lemmas:
                if "_" not in form and (lemma == form or RARITY * uses[lemma] >= most):
                    for spelled in spellings.get(lemma, [lemma]):
                        yield _recased(form, spelled), spelled, number


def _recased(form: str, lemma: str) -> str:
    """The form with the capitals of its lemma."""
    letters = zip(form, lemma.ljust(len(form)), strict=False)
    return "".join(capital if capital.lower() == letter else letter for letter, capital in letters)


def _spellings(word_class: str) -> dict[str, list[str]]:
    """From each lemma in lower case to the ways it is written, such as `china` and `China`."""
    spellings = defaultdict(set)
    for row in _rows(f"data.{word_class}"):
        for word in row[4 : 4 + 2 * int(row[3], 16) : 2]:
            spelled = word.partition("(")[0]
            spellings[spelled.lower()].add(spelled)
    return {lemma: sorted(ways, reverse=True) for lemma, ways in spellings.items()}


def _uses(word_class: int) -> Counter[str]:
    """How often each lemma occurs in WordNet's tagged texts, where class 5 is adjectives too."""
    uses: Counter[str] = Counter()
    for sense, _, count in _rows("cntlist.rev"):
        lemma, _, kind = sense.partition("%")
        if int(kind[0].replace("5", "3")) == word_class:
            uses[lemma] += int(count)
    return uses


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
