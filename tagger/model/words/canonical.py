"""One spelling for the several ways in which a word can be typed or encoded."""

import re
from unicodedata import category, normalize

# Hints on breaking lines and on direction. The joiner and non-joiner stay, as they spell words in
# Persian and the Indic scripts, and make up emoji.
_INVISIBLE = [
    *"\xad\u034f\u061c\u180e\u200b\u200e\u200f\ufeff",
    *map(chr, [*range(0x202A, 0x202F), *range(0x2060, 0x2065), *range(0x2066, 0x2070)]),
]
_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ´＇", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}", " ")
    | dict.fromkeys("\N{HYPHEN}\N{NON-BREAKING HYPHEN}", "-")
    | {ligature: normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆĲĳ"}
    | dict.fromkeys(_INVISIBLE)
)


def canonical(word: str) -> str:
    """The form under which a model knows `word`. In ASCII, only HTML entities change."""
    if "&" in word:
        word = re.sub(r"&#?\w+;", _unescaped, word)
    return word if word.isascii() else normalize("NFC", word.translate(_PLAIN))


def _unescaped(entity: re.Match[str]) -> str:
    from html import unescape

    text = unescape(entity[0])
    return text if len(text.strip()) == 1 and text.isprintable() else entity[0]


def fuses(character: str) -> bool:
    """Whether `canonical` may let the character, or what follows it, fuse with the one before."""
    first = canonical(character)[:1]
    # Marks do, and so do Hangul's loose letters.
    return not first or category(first)[0] == "M" or "\u1100" <= first <= "\u11ff"
