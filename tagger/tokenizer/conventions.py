"""What a corpus teaches about splitting text, in the form that a model file keeps."""

from binascii import a2b_base64, b2a_base64
from dataclasses import dataclass
from typing import Any

MAX_WORDS = 8
MAX_FORM_LENGTH = 100
MAX_RULES = 10_000
MAX_TABLE_BYTES = 1 << 24

FLAGS = "ranges", "spaced_words", "spaced_numbers", "reporting_verbs_known", "splits_units"
TABLES = "weights", "classes", "traits"

# A written form in lower case, and the words that it stands for.
Rule = tuple[str, tuple[str, ...]]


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

    def __post_init__(self) -> None:
        """Check all that compiled code relies on."""
        for name in FLAGS:
            if not isinstance(getattr(self, name), bool):
                raise ValueError(f"the tokenizer's {name} must be true or false")
        for name in ("weights", "classes"):
            size = len(getattr(self, name))
            if not 2 <= size <= MAX_TABLE_BYTES or size & (size - 1):
                raise ValueError(f"the tokenizer's {name} have an impossible size, {size} bytes")
        if len(self.traits) > MAX_TABLE_BYTES or len(self.traits) % 4:
            raise ValueError(
                f"the tokenizer's traits have an impossible size, {len(self.traits)} bytes"
            )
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
            **{name: getattr(self, name) for name in FLAGS},
            **{name: b2a_base64(getattr(self, name), newline=False).decode() for name in TABLES},
        }

    @classmethod
    def from_json(cls, stored: Any) -> "Conventions":
        """The inverse of `to_json`. Anything that it could not have made is a `ValueError`."""
        if not isinstance(stored, dict) or stored.keys() != cls.__dataclass_fields__.keys():
            names = ", ".join(cls.__dataclass_fields__)
            raise ValueError(f"the tokenizer's settings must be exactly these: {names}")
        fields = dict(stored)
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
        return cls(**fields)


def is_usable(form: str, words: tuple[str, ...]) -> bool:
    """Whether a rule is of a sane size, with no empty word and no space."""
    return 0 < len(words) <= MAX_WORDS and all(
        isinstance(part, str) and len(part) <= MAX_FORM_LENGTH and part.split() == [part]
        for part in (form, *words)
    )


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
