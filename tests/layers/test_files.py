"""No edit of the layers in a model file may crash the kernels."""

import random

import numpy as np

from tagger import Tagger, TaggerError
from tagger.storage import model_file
from tagger.storage.parts import Contents

SENTENCE = ["The", "Zorks", "often", "walked", "s", "went", "."]


def test_edited_layers_work_or_are_refused(layered_model, tmp_path):
    (tmp_path / "lexicon").write_text("walked\tVERB walk\nwent\tVERB go\n")
    tagger = Tagger.load(layered_model).with_lexicon(tmp_path / "lexicon")
    original, values = model_file.contents_of(tagger.model.parameters)
    names = [name for name in original if name.startswith("layers.")]
    rng, refused = random.Random(0), 0
    for name in names * 10:
        array = original[name].copy()
        if rng.random() < 0.3 or not array.size:
            array = rng.choice([array[1:], array[:0], array[..., 1:].copy()])
        else:
            value = np.array(rng.choice([-3, -1, 0, 1, 2, 17, 200, 0xD800, 2**31 - 1]))
            array.flat[rng.randrange(array.size) :: rng.choice([1, 6, 1000])] = value.astype(
                array.dtype
            )
        model_file.write(Contents(original | {name: array}, values), tmp_path / "edited")
        try:
            assert all(token.lemma for token in Tagger.load(tmp_path / "edited").annotate(SENTENCE))
        except TaggerError:
            refused += 1
    assert len(names) < refused < 9 * len(names)
