"""What the guesser sees in one word, spelled out for people."""

from itertools import groupby
from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.tagger.model.guesser.features import extract
from cython.cimports.tagger.model.guesser.regression import Guesser
from cython.cimports.tagger.model.hashing import MAX_FEATURES, window
from cython.cimports.tagger.model.words.spelling import Spelling

from tagger.arrays import Doubles
from tagger.model.guesser.features import WORDING
from tagger.model.guesser.regression import STEPS_PER_NAT
from tagger.model.model import Model
from tagger.model.words.canonical import canonical
from tagger.model.words.spelling import stand_ins

CASINGS = ("in lower case", "capitalised", "in capitals")


class Clues(NamedTuple):
    """Each array is [tag]. `shares` is the softmax of `bias` plus all the `weights`, in nats."""

    shares: Doubles
    bias: Doubles
    weights: dict[str, Doubles]


def find_clues(model: Model, word: str) -> Clues:
    guesser: Guesser = model.emission_tables.guesser
    spelling: Spelling = Spelling(model.vocabulary.dotless_i)
    keys = cython.declare(cython.ulonglong[MAX_FEATURES])
    notes: cython.int[:, ::1] = np.zeros((MAX_FEATURES, 3), np.int32)
    shares: cython.float[::1] = np.zeros(guesser.tag_count, np.float32)
    word = canonical(word)
    data: bytes = word.encode(errors="surrogatepass")
    spelling.read(data, len(data))
    spelling.notes = cython.address(notes[0, 0])
    count: cython.int = extract(spelling, model.vocabulary, keys)
    guesser.guess(keys, count, cython.address(shares[0]))

    letters = "".join(map(chr, np.asarray(spelling.letters)[: spelling.length].tolist()))
    shape = "".join([kind for kind, _ in groupby(stand_ins(word))])
    table = np.asarray(guesser.table)
    weights: dict[str, Doubles] = {}
    for feature in range(count):
        kind, size, tag = notes[feature]
        wording = WORDING[kind].format(
            size=size,
            shape=shape,
            prefix=letters[:size],
            rest=letters[size:],
            stem=letters[: len(letters) - size],
            suffix=letters[len(letters) - size :],
            casing=CASINGS[size % len(CASINGS)],
            tag=model.tags[tag] if tag >= 0 else "unknown",
        )
        first = window(keys[feature], guesser.windows)
        steps = table[first : first + guesser.tag_count]
        weights[wording] = weights.get(wording, 0) + steps / STEPS_PER_NAT
    bias = np.asarray(guesser.bias)[: guesser.tag_count] / STEPS_PER_NAT
    return Clues(np.asarray(shares, np.float64), bias, weights)
