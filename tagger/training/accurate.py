"""Train the context network of the accurate preset.

The network reads each word's candidate tags. In its own training text the HMM knows every word
and is far surer of them than it will be on new text. So each third of the corpus is seen through
an HMM that was trained on the other two.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tagger.arrays import Flags, Floats, Ints
from tagger.corpus.indexed import UNLABELLED, IndexedCorpus
from tagger.hmm.lattice import gather
from tagger.model.context import Context
from tagger.model.model import Model, Parameters
from tagger.model.network import WIDTH, Network
from tagger.model.templates import PARTS, Trait, compile_templates
from tagger.training.counting import count_corpus
from tagger.training.descent import Descent, Examples, Schedule
from tagger.training.guessing import train_guesser

FOLDS = 3
STEP = 1 / 128
# A larger corpus gives a random sample of its tokens, which bounds time and memory.
MOST_EXAMPLES = 1_500_000
# The table grows with the examples, so that few of their features share a row.
ROWS_PER_EXAMPLE, MOST_ROWS = 6, 1 << 18
# A word leaves little doubt when one of its tags is this likely.
SURE = 0.99
NAMING = Trait.WORD, Trait.FREQUENCY, Trait.TAG, Trait.TAG_ODDS, Trait.RIVAL_ODDS, Trait.TAGS


def train_network(
    parameters: Parameters,
    corpus: IndexedCorpus,
    templates: Ints | None = None,
    schedule: Schedule = Schedule(),  # noqa: B008
) -> Network:
    """`parameters` are those of the HMM that was trained on `corpus`."""
    templates = compile_templates() if templates is None else templates
    random = np.random.default_rng(0)
    wanted = corpus.tag_ids != UNLABELLED
    wanted &= random.random(len(wanted)) * wanted.sum() < MOST_EXAMPLES
    row_count = min(ROWS_PER_EXAMPLE * int(wanted.sum()) + 1024, MOST_ROWS)
    folds = zip(*_held_out(parameters, corpus, wanted, templates, row_count), strict=True)
    sizes, rows, counts, candidates, easy = map(np.concatenate, folds)
    row_bounds, bounds = (np.append(0, np.cumsum(each)) for each in (sizes, counts))
    examples = Examples(corpus.tag_ids[wanted], row_bounds, rows, bounds, candidates)

    table = np.zeros((row_count, WIDTH), np.float32)
    # The first template is the same for every token. Through it, every unit starts out active.
    table[rows[0]] = 0.1
    shape = len(corpus.tags), WIDTH
    tag_vectors = random.uniform(-schedule.spread, schedule.spread, shape).astype(np.float32)
    descent = Descent(examples, _naming(templates), table, tag_vectors, schedule)
    for left in range(schedule.passes, 0, -1):
        [chosen] = np.nonzero(~easy | (random.random(len(easy)) < schedule.easy_share))
        paces = np.linspace(left, left - 1, len(chosen), endpoint=False) / schedule.passes
        descent.learn(random.permutation(chosen), paces)
    return _quantised(templates, table, tag_vectors)


def _held_out(
    parameters: Parameters, corpus: IndexedCorpus, wanted: Flags, templates: Ints, row_count: int
) -> Iterator[tuple[np.ndarray, ...]]:
    """For each fold's wanted tokens: feature counts, features, candidate counts, candidates, ease.

    A fold is one stretch of text, since a new document brings new words of its own.
    """
    labelled_before = np.append(0, np.cumsum(wanted))[corpus.bounds]
    cuts = np.searchsorted(labelled_before, np.linspace(0, labelled_before[-1], FOLDS + 1))
    for first, last in pairwise(np.unique(cuts)):
        bounds = corpus.bounds[first : last + 1]
        tokens = slice(bounds[0], bounds[-1])
        model = _model_without(tokens, parameters, corpus)
        words, chosen = corpus.word_ids[tokens], wanted[tokens]
        sizes, rows = Context(model.context_tables, templates, row_count).of_corpus(
            words, bounds - bounds[0], chosen.view(np.uint8), model.known_columns
        )
        columns = model.known_columns.columns()
        shares = columns.weights * model.emission_tables.state_priors[columns.states]
        easy = np.maximum.reduceat(shares, columns.bounds[:-1]) >= SURE
        bounds, places = gather(columns.bounds, words[chosen])
        candidates = model.tag_of_state[columns.states[places]]
        yield sizes, rows, np.diff(bounds), candidates, easy[words[chosen]]


def _model_without(tokens: slice, parameters: Parameters, corpus: IndexedCorpus) -> Model:
    tag_ids = corpus.tag_ids.copy()
    tag_ids[tokens] = UNLABELLED
    if (tag_ids == UNLABELLED).all():
        return Model(parameters)
    # Only its emissions are read, and first-order transitions are quicker to estimate.
    settings = parameters.settings._replace(order=1)
    counts = count_corpus(replace(corpus, tag_ids=tag_ids), settings)
    guesser = train_guesser(counts, settings)
    return Model(
        parameters._replace(counts=counts, guesser=guesser, settings=settings, learned=None)
    )


def _naming(templates: Ints) -> Flags:
    """Which templates tell the network what the HMM knows of the token's own word."""
    traits, distances = templates.reshape(-1, PARTS, 2).T
    return np.any(np.isin(traits, NAMING) & (distances == 0), axis=0)


def _quantised(templates: Ints, table: Floats, tag_vectors: Floats) -> Network:
    """The table goes into bytes, and the size of their step into the tags' vectors."""
    step = np.float32(STEP)
    return Network(
        templates,
        (table / step).round().clip(-127, 127).astype(np.int8).ravel(),
        (tag_vectors * step).ravel(),
    )
