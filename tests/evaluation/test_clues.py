import numpy as np
import pytest
from scipy.special import softmax

from tagger.model.guesser import find_clues


@pytest.mark.parametrize("word", ["Dog-walkers", "THEMES", "đường phố", "{0}", "", "é" * 99 + "x"])
def test_the_clues_add_up_to_the_guess(english, word):
    shares, bias, weights = find_clues(english.model, word)
    np.testing.assert_allclose(softmax(bias + sum(weights.values())), shares, atol=1e-4)


def test_clues_are_spelled_out(english):
    assert {
        "has the shape Xx-x",
        "ends in “ers”",
        "starts with “dog”",
        "contains “alk”",
        "has the first part “dog” (NOUN)",
    } <= set(find_clues(english.model, "Dog-walkers").weights)
    assert "is “table” (NOUN) + “ful”" in find_clues(english.model, "tableful").weights
    assert "is known in lower case as NOUN" in find_clues(english.model, "TABLE").weights
