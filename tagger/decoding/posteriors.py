"""P(tag | sentence) for the words of a lattice, and the tags and confidences that it gives."""

import cython
import numpy as np
from cython.cimports.libc.math import powf
from cython.cimports.tagger.decoding.decoder import Decoder
from cython.cimports.tagger.lattice.lattice import Lattice
from cython.cimports.tagger.model.words.respelling import Word

from tagger.arrays import Doubles, Ints
from tagger.lattice.lattice import Columns
from tagger.model.model import Model

# So many of a word's pruned tags share what is left over. The rest are negligible.
PRUNED_TAGS_LISTED = cython.declare(cython.int, 2)
# The least probability of a pruned tag, before they share.
SLIGHT = cython.declare(cython.float, 1e-7)


def tag_posteriors(model: Model, decoder: Decoder, lattice: Lattice, bounds: Ints) -> Columns:
    """A column has each tag once."""
    edges, states, _ = lattice.columns()
    probabilities = _calibrated(model, decoder, lattice, bounds)
    return Columns(edges, model.tag_of_state.take(states), probabilities)


def _calibrated(model: Model, decoder: Decoder, lattice: Lattice, bounds: Ints) -> Doubles:
    """Each candidate's posterior, softened, and capped at the share of its word that was weighed.

    The weights of a column, times their states' priors, add up to the share that its candidates
    cover. A candidate that fell out of the beam may have had up to `beam` of its own share.
    """
    probabilities, settings = (
        decoder.forward_backward.posteriors(lattice, bounds),
        model.parameters.settings,
    )
    posteriors: cython.double[::1] = probabilities
    priors: cython.const_double[::1] = model.emission_tables.state_priors
    power: cython.float = settings.confidence_power
    beam: cython.double = settings.beam
    doubt: cython.double = settings.pruned_doubt
    column: cython.Py_ssize_t
    at: cython.Py_ssize_t
    with cython.nogil:
        for column in range(lattice.length):
            first: cython.Py_ssize_t = lattice.bounds[column]
            stop: cython.Py_ssize_t = lattice.bounds[column + 1]
            if power != 1 and stop - first > 1:
                _soften(cython.address(posteriors[first]), stop - first, power)
            pruned: cython.double = 1
            for at in range(first, stop):
                share: cython.double = lattice.weights[at] * priors[lattice.states[at]]
                pruned -= share if posteriors[at] else share * (1 - beam)
            # Less than this is the rounding of single precision.
            cap: cython.double = 1 - doubt * pruned if pruned > 1e-6 else 1
            for at in range(first, stop):
                posteriors[at] = min(posteriors[at], cap)
    return probabilities


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _soften(shares: cython.p_double, count: cython.Py_ssize_t, power: cython.float) -> cython.void:
    """Raise probabilities to a power, and make them sum to 1 again."""
    total: cython.double = 0
    at: cython.Py_ssize_t
    for at in range(count):
        shares[at] = powf(shares[at], power)
        total += shares[at]
    for at in range(count):
        shares[at] /= total


def probability_of(posteriors: Columns, chosen: cython.const_int[::1]) -> Doubles:
    """The probability of the chosen tag of each column."""
    bounds: cython.const_longlong[::1] = posteriors.bounds
    tags: cython.const_int[::1] = posteriors.labels
    weights: cython.const_double[::1] = posteriors.weights
    found: cython.double[::1] = np.zeros(chosen.shape[0])
    column: cython.Py_ssize_t
    at: cython.Py_ssize_t
    with cython.nogil:
        for column in range(chosen.shape[0]):
            for at in range(bounds[column], bounds[column + 1]):
                found[column] += weights[at] * (tags[at] == chosen[column])
            found[column] = min(found[column], 1)
    return np.asarray(found)


def likeliest(
    posteriors: Columns, count: cython.int, skipped: cython.const_int[::1] = None
) -> tuple[Ints, Doubles]:
    """[column, rank]: the best `count` tags and their probabilities, padded with -1 and 0.

    Each column's `skipped` tag is left out.
    """
    bounds: cython.const_longlong[::1] = posteriors.bounds
    tags: cython.const_int[::1] = posteriors.labels
    weights: cython.const_double[::1] = posteriors.weights
    best: cython.int[:, ::1] = np.full((bounds.shape[0] - 1, count), -1, np.int32)
    shares: cython.double[:, ::1] = np.zeros((bounds.shape[0] - 1, count))
    skipping: cython.bint = skipped is not None
    column: cython.Py_ssize_t
    at: cython.Py_ssize_t
    rank: cython.int
    with cython.nogil:
        for column in range(best.shape[0]):
            for at in range(bounds[column], bounds[column + 1]):
                if skipping and tags[at] == skipped[column]:
                    continue
                tag: cython.int = tags[at]
                share: cython.double = weights[at]
                for rank in range(count):
                    if share > shares[column, rank]:
                        best[column, rank], tag = tag, best[column, rank]
                        shares[column, rank], share = share, shares[column, rank]
    return np.asarray(best), np.asarray(shares)


def distributions(model: Model, decoder: Decoder) -> list[dict[str, float]]:
    """Each word's tags, likeliest first, for the sentence in the decoder's own lattice.

    What pruning took from a word goes back to its likeliest pruned tags.
    """
    lattice: Lattice = decoder.lattice
    bounds = np.array([0, lattice.length], np.int32)
    posteriors: cython.const_double[::1] = _calibrated(model, decoder, lattice, bounds)
    tag_of_state: cython.const_int[::1] = model.tag_of_state
    names: list = model.tags
    # The word in hand's probability of each tag.
    shares: cython.double[::1] = np.zeros(len(names))
    words: list = []
    column: cython.Py_ssize_t
    at: cython.Py_ssize_t
    for column in range(lattice.length):
        left: cython.double = 1
        for at in range(lattice.bounds[column], lattice.bounds[column + 1]):
            shares[tag_of_state[lattice.states[at]]] = posteriors[at]
            left -= posteriors[at]
        if left > 1e-9 and not _share_out(decoder, decoder.words[column], left, shares):
            for at in range(shares.shape[0]):
                shares[at] /= 1 - left
        words.append(_drained(shares, names))
    return words


@cython.cfunc
def _share_out(
    decoder: Decoder, word: Word, left: cython.double, shares: cython.double[::1]
) -> cython.bint:
    """Give what is `left` to tags that have no share, by P(tag | word), unless it can have none."""
    listed: cython.int = decoder.lexicon_words.find(word.text, word.size)
    decoder.respeller.respell(cython.address(word))
    if listed >= 0 or decoder.lexicon_words.find(word.text, word.size) >= 0:
        return False
    decoder.emissions.consider(word.text, word.size, decoder.known_words.find(word.text, word.size))
    odds: cython.p_float = cython.address(decoder.emissions.shares[0])
    total: cython.double = 0
    tag: cython.Py_ssize_t
    # Until their total is known, the chosen tags' odds stand among the shares as negative numbers.
    for _ in range(PRUNED_TAGS_LISTED):
        best: cython.Py_ssize_t = -1
        for tag in range(shares.shape[0]):
            if not shares[tag] and (best < 0 or odds[tag] > odds[best]):
                best = tag
        if best >= 0:
            shares[best] = -max(odds[best], SLIGHT)
            total += shares[best]
    for tag in range(shares.shape[0]):
        if shares[tag] < 0:
            shares[tag] *= left / total
    return total < 0


@cython.cfunc
def _drained(shares: cython.double[::1], names: list) -> dict:
    """The shares by name, largest first. They are all left at 0."""
    ranked: dict = {}
    tag: cython.Py_ssize_t
    while True:
        best: cython.Py_ssize_t = 0
        for tag in range(shares.shape[0]):
            if shares[tag] > shares[best]:
                best = tag
        if not shares[best] > 0:
            return ranked
        ranked[names[best]], shares[best] = min(shares[best], 1.0), 0
