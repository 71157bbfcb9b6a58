"""What untagged text teaches the tokenizer."""

import pytest

from tagger.tokenizer import Conventions, Tokenizer
from tagger.tokenizer.traits import learn_from_raw_text

TEXT = (
    "The wug met Blicket. Smith at noon. The dax was late for the wug. The wug left. The end came. "
    "We saw Blicket. Jones and a fep-wug. The day was extraordinary.\n\n"
) * 20
NEW = b"We met Blicket. Brown in the U.S. The extra-\nordinary fep-\nday came."
LEARNED = ["We met Blicket. Brown in the U.S.", "The extraordinary fep - day came ."]


def split(tokenizer):
    batch = tokenizer.tokenize(NEW)
    words = batch.words.strings()
    return [" ".join(words[a:b]) for a, b in zip(batch.bounds, batch.bounds[1:], strict=False)]


def test_abbreviations_starters_and_words_are_learned():
    assert split(Tokenizer(Conventions()))[0] == "We met Blicket ."
    assert split(Tokenizer(learn_from_raw_text(Conventions(), [[TEXT.encode()]] * 2))) == LEARNED


def test_nothing_is_kept_of_a_word_from_one_source():
    assert learn_from_raw_text(Conventions(), [[TEXT.encode()] * 2, [b"xyz"]]) == Conventions()


@pytest.mark.parametrize("text", [b"", b".", b"a.", b"\xff a-\nb"])
def test_any_scrap_can_be_learned_from(text):
    assert (
        split(Tokenizer(learn_from_raw_text(Conventions(), [[text]], 1)))[0] == "We met Blicket ."
    )


def test_refinement_and_induction_learn_them_too(toy):
    for tagger in toy.refine(TEXT), type(toy).induce(TEXT, states=2, iterations=1):
        assert split(tagger.tokenizer) == LEARNED
