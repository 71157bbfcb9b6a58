"""One spelling for the several ways in which a word can be typed or encoded."""

from unicodedata import category, normalize

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
    | dict.fromkeys("\N{SOFT HYPHEN}\N{ZERO WIDTH NO-BREAK SPACE}")
)


def canonical(word: str) -> str:
    """The form under which a model knows `word`. ASCII words never change."""
    return word if word.isascii() else normalize("NFC", word.translate(_PLAIN))


def fuses(character: str) -> bool:
    """Whether `canonical` may let the character, or what follows it, fuse with the one before."""
    first = canonical(character)[:1]
    # Marks do, and so do Hangul's loose letters.
    return not first or category(first)[0] == "M" or "\u1100" <= first <= "\u11ff"
