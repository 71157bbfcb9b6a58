"""What a corpus teaches about splitting text, in the form that a model file keeps."""

import unicodedata
from binascii import a2b_base64, b2a_base64
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_WORDS = 8
MAX_FORM_LENGTH = 100
MAX_RULES = 10_000
MAX_TABLE_BYTES = 1 << 24

MAX_MARKS = 32
MAX_EDITS = 3
# The rows that a segmenter's weights have beyond a power of two.
SPARE_ROWS = 8
# How far past its own place a word may lie in a segmenter's table.
MAX_PROBES = 32

TABLES = "weights", "classes", "traits"
# What the files of release 0.2 and before do not say.
EARLY_FILES: dict[str, Any] = {
    "edition": 1,
    "edits": {},
    "final_marks": "",
    "unmarked_ends": False,
    "opening_apostrophes": False,
    "closing_apostrophes": False,
    "clitic_class": 0,
}
# The scripts that put no spaces between words, as `script_of` names them; their languages; and the
# mean length of a run of letters that shows the words not to be spaced out.
UNSPACED_SCRIPTS = {
    **dict.fromkeys(("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC"), ("Chinese or Japanese", 5)),
    **dict.fromkeys(("THAI", "LAO"), ("Thai or Lao", 10)),
    "TIBETAN": ("Tibetan", 15),
    "MYANMAR": ("Burmese", 15),
    "KHMER": ("Khmer", 12),
}

# A written form in lower case, and the words that it stands for.
Rule = tuple[str, tuple[str, ...]]


@dataclass(frozen=True, repr=False, eq=False)
class SegmenterWeights:
    """The tables of a `tagger.tokenizer.segmenter.Segmenter`."""

    # The scripts whose letters it splits.
    scripts: list[str]
    # The marks that may be part of a word in a script without spaces. 0 stands for the digits.
    inner_marks: str = ""
    weights: NDArray[np.int8] = field(
        default_factory=lambda: np.zeros((2 + SPARE_ROWS, 4), np.int8)
    )
    words: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(2 * MAX_PROBES, np.uint32))

    def __post_init__(self) -> None:
        """Check all that compiled code relies on."""
        rows = len(self.weights) - SPARE_ROWS
        if not 2 <= rows <= MAX_TABLE_BYTES or rows & (rows - 1) or self.weights.shape[1:] != (4,):
            raise ValueError("the segmenter's weights have an impossible shape")
        if not MAX_PROBES < len(self.words) < 1 << 31:
            raise ValueError("the segmenter's table of words has an impossible size")
        if not all(isinstance(script, str) and script.isascii() for script in self.scripts):
            raise ValueError("the segmenter's scripts must be names")
        if len(self.inner_marks) > MAX_MARKS:
            raise ValueError(f"the segmenter has more than {MAX_MARKS} marks")


@dataclass(frozen=True, repr=False)
class Conventions:
    """How one corpus splits its text. `Conventions()` leaves everything to the general rules."""

    # Whole tokens that may stand for several words: du is de + le.
    multiwords: tuple[Rule, ...] = ()
    # Endings that may come off any word: n't, -se.
    endings: tuple[Rule, ...] = ()
    # Whether the corpus records such tokens beside their words, as CoNLL-U's ranges do.
    ranges: bool = False
    spaced_words: bool = False
    spaced_numbers: bool = False
    # The tables of `tagger.tokenizer.boundary_classifier.BoundaryClassifier`.
    weights: bytes = bytes(2)
    classes: bytes = bytes(2)
    # Sorted 32-bit codes, each for one word and one of its traits. See `tagger.tokenizer.traits`.
    traits: bytes = b""
    # Whether the traits name enough verbs like `said` to tell that a verb is not one.
    reporting_verbs_known: bool = False
    # Whether 250ml is two words.
    splits_units: bool = False
    # Weights hold only under the rules and features that they were learned with. Edition 2 has
    # those for elisions, clitics, ordinals and long numbers.
    edition: int = 2
    # How words are spelled inside a token. See `tagger.tokenizer.edits`.
    edits: dict[str, list[str]] = field(default_factory=dict)
    # Marks that end sentences only in some languages, like the Greek question mark `;`.
    final_marks: str = ""
    # Whether most sentences end with no mark at all.
    unmarked_ends: bool = False
    # Whether an apostrophe at the start or the end of a word is a letter, as in che'.
    opening_apostrophes: bool = False
    closing_apostrophes: bool = False
    # The class of the words that take a hyphen with them, like the il of dit-il; or 0.
    clitic_class: int = 0
    # It is stored as a record of its own.
    segmenter: SegmenterWeights | None = None

    def __post_init__(self) -> None:
        """Check all that compiled code relies on."""
        for name, kind in SETTINGS.items():
            if type(getattr(self, name)) is not kind:
                raise ValueError(f"the tokenizer's {name} must be of type {kind.__name__}")
        if self.edition not in (1, 2) or not 0 <= self.clitic_class < 256:
            raise ValueError("the tokenizer's edition or class of clitics is unknown")
        if len(self.final_marks) > MAX_MARKS:
            raise ValueError(f"the tokenizer has more than {MAX_MARKS} final marks")
        for context, edits in self.edits.items():
            sized = isinstance(edits, list) and 0 < len(edits) <= MAX_EDITS
            if not (sized and all(map(_is_edit, edits))):
                raise ValueError(f"the tokenizer's edits for {context!r:.50} are malformed")
        for name in TABLES:
            size = len(getattr(self, name))
            misshapen = size % 4 if name == "traits" else size < 2 or size & (size - 1)
            if misshapen or size > MAX_TABLE_BYTES:
                raise ValueError(f"the tokenizer's {name} have an impossible size, {size} bytes")
        if len(self.multiwords) + len(self.endings) > MAX_RULES:
            raise ValueError(f"the tokenizer has more than {MAX_RULES:,} rules")
        for form, words in self.multiwords:
            if not is_usable(form, words):
                raise ValueError(f"the tokenizer's rule for {form!r:.50} is malformed")
        for form, words in self.endings:
            if not is_usable(form, words) or align(form, words) is None:
                raise ValueError(f"the tokenizer's rule for the ending {form!r:.50} is malformed")

    def to_json(self) -> dict[str, Any]:
        return {
            "multiwords": {form: list(words) for form, words in self.multiwords},
            "endings": {form: list(words) for form, words in self.endings},
            **{name: getattr(self, name) for name in SETTINGS},
            **{name: b2a_base64(getattr(self, name), newline=False).decode() for name in TABLES},
        }

    stored = property(to_json)

    @classmethod
    def from_json(cls, stored: Any, segmenter: SegmenterWeights | None = None) -> "Conventions":
        """The inverse of `to_json`. Anything that it could not have made is a `ValueError`."""
        names = ["multiwords", "endings", *SETTINGS, *TABLES]
        if not isinstance(stored, dict) or (fields := EARLY_FILES | stored).keys() != set(names):
            raise ValueError(f"the tokenizer's settings must be exactly these: {', '.join(names)}")
        for name in ("multiwords", "endings"):
            rules = stored[name]
            if not isinstance(rules, dict) or not all(isinstance(v, list) for v in rules.values()):
                raise ValueError(f"the tokenizer's {name} must map forms to lists of words")
            fields[name] = tuple((form, tuple(words)) for form, words in rules.items())
        for name in TABLES:
            try:
                fields[name] = a2b_base64(stored[name], strict_mode=True)
            except (TypeError, ValueError):
                raise ValueError(f"the tokenizer's {name} are not base64 text") from None
        return cls(**fields, segmenter=segmenter)


# The fields that JSON holds as they are, and their types.
SETTINGS = {"edits": dict} | {
    name: kind for name, kind in Conventions.__annotations__.items() if kind in (bool, int, str)
}


@lru_cache(maxsize=1 << 14)
def script_of(character: str) -> str:
    """The first word of the character's name, such as LATIN or CJK."""
    name = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "")
    return name.replace("-", " ").partition(" ")[0]


def is_usable(form: str, words: tuple[str, ...]) -> bool:
    """Whether a rule is of a sane size, with no empty word and no space."""
    return 0 < len(words) <= MAX_WORDS and all(
        isinstance(part, str) and len(part) <= MAX_FORM_LENGTH and part.split() == [part]
        for part in (form, *words)
    )


def _is_edit(edit: object) -> bool:
    is_pair = isinstance(edit, str) and edit.count(" ") == 1
    return is_pair and is_usable(str(edit).replace(" ", "_"), ("_",))


def align(form: str, words: tuple[str, ...]) -> list[tuple[int, int]] | None:
    """Where each word lies in a form, if they spell it out but for punctuation between them."""
    spans = []
    end = 0
    for word in words:
        start = form.find(word, end)
        if start < 0 or any(map(str.isalnum, form[end:start])):
            return None
        end = start + len(word)
        spans.append((start, end))
    return spans if end == len(form) else None
