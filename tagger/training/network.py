"""Train the context network of the accurate preset.

The network reads each word's candidate tags. In its own training text the HMM knows every word,
and is far surer of them than it will be on new text. So each fold of the corpus is seen through
an HMM that was trained on the other folds.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from tagger.arrays import Bytes, Flags, Floats, Ints, Longs
from tagger.corpus.batch import UNLABELLED, IndexedCorpus
from tagger.lattice.lattice import gather
from tagger.model.model import Model, Parameters
from tagger.model.rescorers.network.context import FIRST_REACH, WIDTH, Context
from tagger.model.rescorers.network.weights import (
    ALL,
    Network,
    Trait,
    by_distance,
    compile_templates,
)
from tagger.model.settings import Settings
from tagger.training.backpropagation import NetworkTrainer, TokenExamples
from tagger.training.guesser import train_guesser
from tagger.training.maximum_likelihood import count_corpus

# The network is the mean of two members, which see the corpus in different numbers of folds.
MEMBER_FOLDS = 2, 3
# A larger corpus gives a random sample of its tokens, which bounds time and memory.
MAX_EXAMPLES = 1_500_000
# The table grows with the examples, so that few of their features share a row.
ROWS_PER_EXAMPLE, MAX_ROWS = 6, 1 << 18
STEPS_PER_UNIT = 128
# Past so many examples, a pass teaches more and the passes fall with the root of their number.
MAX_PASSES, MANY_EXAMPLES = 10, 300_000
# The tags' vectors start at random, within this distance of 0.
SPREAD = 0.3
# A token is easy when one of its word's tags is this likely. A pass takes only a share of those.
SURE, EASY_SHARE = 0.99, 0.3
NAMING = Trait.WORD, Trait.FREQUENCY, Trait.TAG, Trait.TAG_ODDS, Trait.RIVAL_ODDS, Trait.TAGS

# The settings that go with a network that is fully trusted, and the labelled tokens at which
# that trust starts and is complete. Between them it grows with their logarithm.
TRUSTING = {"chain_power": 0.35, "word_power": 0.23, "network_power": 0.4, "confidence_power": 1}
TRUST_FROM, TRUST_UNTIL = 6, 40_000
# The network can rescue tags that the word alone makes unlikely, so it is shown more of them.
CANDIDATE_FLOOR = 0.001
# Asking it about the words that are in less doubt than this would add 0.01 to accuracy.
LEAST_DOUBT = 0.01
# Looking further at the words whose best tag leads by so many nats would add nothing.
SURE_LEAD = 2.0


def with_network(
    parameters: Parameters,
    corpus: IndexedCorpus,
    groups: Iterable[str] = ALL,
    member_folds: tuple[int, int] = MEMBER_FOLDS,
) -> Parameters:
    """Turn the fast model of `corpus` into the accurate one, with these groups of templates."""
    wanted = corpus.tag_ids != UNLABELLED
    labelled = int(wanted.sum())
    parameters = parameters._replace(settings=_settings(parameters.settings, labelled))
    random = np.random.default_rng(0)
    wanted &= random.random(len(wanted)) * labelled < MAX_EXAMPLES
    training_set = _TrainingSet(parameters, corpus, wanted, compile_templates(groups))
    members = [training_set.train_member(folds, random) for folds in member_folds]
    table, tag_vectors = map(np.hstack, zip(*members, strict=True))
    tag_vectors /= STEPS_PER_UNIT * len(members)
    return parameters._replace(
        network=Network(training_set.templates, table, tag_vectors, LEAST_DOUBT, SURE_LEAD)
    )


def _settings(fast: Settings, labelled: int) -> Settings:
    """From few tokens the network learns less than the HMM does, and so it has less say."""
    trust = float(np.interp(np.log(labelled), np.log([TRUST_FROM, TRUST_UNTIL]), [0, 1]))
    settings: dict[str, Any] = fast._replace(candidate_floor=CANDIDATE_FLOOR)._asdict()
    for name, value in TRUSTING.items():
        settings[name] += trust * (value - settings[name])
    return Settings(**settings)


class _TrainingSet:
    """The wanted tokens of a corpus, as examples for the network."""

    def __init__(
        self, parameters: Parameters, corpus: IndexedCorpus, wanted: Flags, templates: Ints
    ) -> None:
        self.parameters, self.corpus, self.wanted = parameters, corpus, wanted
        self.templates = templates
        self.row_count = min(ROWS_PER_EXAMPLE * int(wanted.sum()) + 1024, MAX_ROWS)

    def train_member(self, folds: int, random: np.random.Generator) -> tuple[Bytes, Floats]:
        """Its table, in steps of 1 / STEPS_PER_UNIT, and its tags' vectors."""
        examples, easy = self._examples(folds)
        units = WIDTH // len(MEMBER_FOLDS)
        table = np.zeros((self.row_count, units), np.float32)
        # The first template is the same for every token. Through it, every unit starts out active.
        table[examples.rows[0]] = 0.1
        shape = len(self.corpus.tags), units
        tag_vectors = random.uniform(-SPREAD, SPREAD, shape).astype(np.float32)
        trainer = NetworkTrainer(examples, self._kinds(), table, tag_vectors)
        passes = round(MAX_PASSES * min(1, MANY_EXAMPLES / max(len(easy), 1)) ** 0.5)
        for left in range(passes, 0, -1):
            [chosen] = np.nonzero(~easy | (random.random(len(easy)) < EASY_SHARE))
            decays = np.linspace(left, left - 1, len(chosen), endpoint=False) / passes
            trainer.learn(random.permutation(chosen), decays)
        return (table * STEPS_PER_UNIT).round().clip(-127, 127).astype(np.int8), tag_vectors

    def _examples(self, folds: int) -> tuple[TokenExamples, Flags]:
        """Also which are easy. A fold is one stretch, since each document has words of its own."""
        wanted_before = np.append(0, np.cumsum(self.wanted))[self.corpus.bounds]
        cuts = np.searchsorted(wanted_before, np.linspace(0, wanted_before[-1], folds + 1))
        parts = [self._fold(self.corpus.bounds[a : b + 1]) for a, b in pairwise(np.unique(cuts))]
        sizes, rows, counts, candidates, easy = map(np.concatenate, zip(*parts, strict=True))
        row_bounds, bounds = (np.append(0, np.cumsum(each)) for each in (sizes, counts))
        tags = self.corpus.tag_ids[self.wanted]
        return TokenExamples(tags, row_bounds, rows, bounds, candidates), easy

    def _fold(self, bounds: Longs) -> tuple[np.ndarray, ...]:
        """Of each wanted token: how many features, which, how many candidates, which, its ease."""
        tokens = slice(bounds[0], bounds[-1])
        model = self._model_without(tokens)
        words, wanted = self.corpus.word_ids[tokens], self.wanted[tokens]
        sizes, rows = Context(model.context_tables, self.templates, self.row_count).of_corpus(
            words, bounds - bounds[0], wanted.view(np.uint8), model.known_columns
        )
        columns = model.known_columns.columns()
        shares = columns.weights * model.emission_tables.state_priors[columns.labels]
        easy = np.maximum.reduceat(shares, columns.bounds[:-1]) >= SURE
        bounds, places = gather(columns.bounds, words[wanted])
        candidates = model.tag_of_state[columns.labels[places]]
        return sizes, rows, np.diff(bounds), candidates, easy[words[wanted]]

    def _model_without(self, tokens: slice) -> Model:
        tag_ids = self.corpus.tag_ids.copy()
        tag_ids[tokens] = UNLABELLED
        if (tag_ids == UNLABELLED).all():
            return Model(self.parameters)
        # Only its emissions are read, and first-order transitions are quicker to estimate.
        settings = self.parameters.settings._replace(order=1)
        counts = count_corpus(replace(self.corpus, tag_ids=tag_ids), settings)
        guesser = train_guesser(counts, settings, dictionary=self.parameters.dictionary)
        return Model(
            self.parameters._replace(
                counts=counts, guesser=guesser, settings=settings, expected_counts=None
            )
        )

    def _kinds(self) -> Longs:
        """1 for a template that tells what the HMM knows of the word, plus 2 for a joint one."""
        traits, distances = self.templates.T
        kinds = np.any(np.isin(traits, NAMING) & (distances == 0), axis=0).astype(np.int64)
        order, bounds = by_distance(self.templates, FIRST_REACH)
        kinds[order[bounds[-2] :]] += 2
        return kinds
