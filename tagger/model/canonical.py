"""One spelling for the several ways in which a word can be typed or encoded."""

from functools import cache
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


@cache
def is_inert(character: str) -> bool:
    """True only for characters that `canonical` leaves alone in any word made of them."""
    # Marks and Hangul's loose letters may fuse with the character before them.
    fuses = category(character)[0] == "M" or "\u1100" <= character <= "\u11ff"
    return not fuses and canonical(character) == character
