"""The student as a model file holds it: small integers, and the factors that rescale their sums.

A word's vector is the sum of its features' rows. A convolution mixes it with its neighbours', and
gated running averages carry the mixtures in from both ends of the sentence. Those four vectors
are the word's context, which `first_scores` reads. If the best two tags are then still close, a
hidden layer reads the context too, and `second_scores` adds its opinion.
"""

from typing import NamedTuple

from tagger.arrays import Bytes, Ints, Longs

STEPS_PER_NAT = 32
# Of the number that goes into a gate's sigmoid.
GATE_STEPS = 16
SCALE_BITS = 24
MAX_BIAS = 1 << 27
# Those that the kernels can take: the multiples of their LANES, up to their MAX_WIDTH.
WIDTHS = 64, 128, 192, 256
# The hidden layer is asked when the best tag leads by fewer nats than this.
DOUBT = 4


class Dense(NamedTuple):
    """A unit's output is `(weights[unit] @ inputs + biases[unit]) * scales[unit] >> SCALE_BITS`."""

    weights: Bytes
    biases: Ints
    scales: Ints


class AnalysisHead(NamedTuple):
    """Scores like those of the tags, for the analyses among which the student chooses."""

    # Each unit's row in the model's first morphology, in rising order.
    analyses: Ints
    first_scores: Dense
    second_scores: Dense


class StudentWeights(NamedTuple):
    # The features that have a row in the table. One more row stands for a sentence's edge.
    keys: Longs
    table: Bytes
    # From a word's vector to its three parts in the convolution, and to its gates.
    projection: Dense
    first_scores: Dense
    hidden: Dense
    second_scores: Dense
    analysis_head: AnalysisHead | None = None
