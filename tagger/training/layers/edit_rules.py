"""Edit rules: the way from a word to its lemma, in a form that carries over to other words."""

from typing import NamedTuple

# A shorter run of letters in the middle of a word may be in its lemma by chance.
MIN_INNER_STEM = 3
# Only so many letters are cut off the start, and none off a word so long that it is no word.
MAX_START_CUT, MAX_WORD = 10, 100


def recase(word: str, case: str, dotless_i: bool) -> str:
    """Letter by letter, as the kernels do it. `str.lower` treats İ and Σ otherwise."""
    if case == "keep":
        return word
    first, rest = (word[:1], word[1:]) if case == "capitalize" else ("", word)
    if dotless_i:
        first, rest = first.replace("i", "İ"), rest.replace("I", "ı")
    return first.upper()[:1] + rest.replace("İ", "i").replace("Σ", "σ").lower()


class EditRule(NamedTuple):
    """Change the case, then replace an ending and a start. What is left between is the stem.

    `Cities` is `city` by (lower, ies, y), and `gemacht` is `machen` by (lower, t, en, ge).
    """

    case: str
    cut: str
    add: str
    cut_start: str = ""
    add_start: str = ""

    @classmethod
    def between(cls, word: str, lemma: str, dotless_i: bool = False) -> "EditRule":
        """The rule with the longest stem. A tie goes to the earlier case."""
        best, longest, tried = cls("lower", "", lemma), -1, None
        for case in "lower", "keep", "capitalize":
            cased = recase(word, case, dotless_i)
            if cased == lemma:
                return cls(case, "", "")
            if cased != tried:
                start, at, size = _stem(tried := cased, lemma)
                if size > longest:
                    ends = cased[start + size :], lemma[at + size :]
                    best, longest = cls(case, *ends, cased[:start], lemma[:at]), size
                if size == len(lemma):
                    break
        return best

    def apply(self, word: str) -> str | None:
        """The lemma, or None where the word lacks what is to be cut or nothing would be left."""
        word = recase(word, self.case, False)
        rest = word.removeprefix(self.cut_start)
        if not (word.startswith(self.cut_start) and rest.endswith(self.cut)):
            return None
        return self.add_start + rest.removesuffix(self.cut) + self.add or None


def _stem(word: str, lemma: str) -> tuple[int, int, int]:
    """Where the longest shared run of letters starts in the word and in the lemma, and its size."""
    if word.startswith(lemma):
        return 0, 0, len(lemma)
    size, shorter = 0, min(len(word), len(lemma))
    while size < shorter and word[size] == lemma[size]:
        size += 1
    best, size = (0, 0, size), max(size, MIN_INNER_STEM - 1)
    for start in range(min(len(word) - size, MAX_START_CUT + 1) if len(word) < MAX_WORD else 0):
        while start + size < len(word) and (at := lemma.find(word[start : start + size + 1])) >= 0:
            size += 1
            best = start, at, size
    return best
