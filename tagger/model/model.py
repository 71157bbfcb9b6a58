"""A trained model: what its file holds, and the tables that are derived from that."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tagger.arrays import Doubles, Ints
from tagger.corpus.tag_column import TagColumn
from tagger.corpus.word_table import WordTable
from tagger.errors import TaggerError
from tagger.lattice.lattice import Lattice
from tagger.model.counts import Counts, ExpectedCounts, totals, with_expected
from tagger.model.emissions import Emissions, EmissionTables, Marks
from tagger.model.guesser import Guesser, GuesserWeights
from tagger.model.layers.parameters import Layers
from tagger.model.lexicon import Lexicon
from tagger.model.rescorers.network.rescoring import NetworkRescorer
from tagger.model.rescorers.network.weights import ContextTables, Network, aligned, tempered
from tagger.model.rescorers.rescorer import Rescorer
from tagger.model.rescorers.student.compiled import CompiledStudent
from tagger.model.rescorers.student.rescoring import StudentRescorer
from tagger.model.rescorers.student.weights import StudentWeights
from tagger.model.settings import Settings
from tagger.model.smoothing import estimate_transitions, state_priors
from tagger.model.states import map_states
from tagger.model.words.dictionary import DictionaryTables
from tagger.model.words.vocabulary import Vocabulary
from tagger.tokenizer.conventions import Conventions

if TYPE_CHECKING:
    from tagger.model.layers.annotator import Annotator

# The settings that change when a network joins the HMM.
DECODING = "candidate_floor beam confidence_power chain_power word_power network_power"


class Source(NamedTuple):
    """A corpus or other work that a model learned from."""

    name: str
    url: str | None = None
    licence: str | None = None
    # Who made it, in the words that they ask for.
    credit: str | None = None


class Provenance(NamedTuple):
    """Where a model came from, and the terms on which it may be used."""

    # A code such as `de`.
    language: str | None = None
    # That of the model itself.
    licence: str | None = None
    sources: tuple[Source, ...] = ()
    # The encoder whose labels it learned from.
    teacher: str | None = None


class Parameters(NamedTuple):
    """All that a model file holds."""

    counts: Counts
    guesser: GuesserWeights
    lexicon: Lexicon
    settings: Settings
    # How the training corpus split its text into sentences and tokens.
    conventions: Conventions
    # The CoNLL-U column that the tags belong in.
    column: TagColumn
    expected_counts: ExpectedCounts | None = None
    # What the accurate preset adds.
    network: Network | None = None
    provenance: Provenance = Provenance()
    layers: Layers | None = None
    # What distillation adds.
    student: StudentWeights | None = None
    dictionary: DictionaryTables | None = None
    # Fingerprints of the tokens that were tagged among untagged ones, which `suggest` passes over.
    checked: Ints | None = None


class Model:
    """Read-only tables, shared by every thread's `Decoder`."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters, settings = parameters, parameters.settings
        self.counts = counts = with_expected(parameters.counts, parameters.expected_counts)
        self.tags = counts.tags
        self.tag_table = WordTable(counts.tags)
        self.tag_of_state = counts.states.tags
        self.vocabulary = Vocabulary(
            counts.words, counts.word_tags, settings, parameters.dictionary
        )
        self.dictionary = self.vocabulary.dictionary
        labelled = parameters.counts.word_totals()
        self.unlabelled = labelled == 0
        self.automaton = self.search_automaton = estimate_transitions(counts, settings)
        self.rescored = bool(parameters.network or parameters.student)
        if parameters.network:
            self.parameters = parameters._replace(network=aligned(parameters.network))
        if self.rescored:
            self.search_automaton = tempered(self.automaton, settings.chain_power)
        self.emission_tables = EmissionTables(
            self.vocabulary,
            Guesser(parameters.guesser),
            counts.word_tags,
            map_states(counts.states, self.vocabulary, len(counts.tags)),
            state_priors(counts),
            _lower_case_rates(counts, self.vocabulary),
            Marks(counts),
        )
        self.context_tables = ContextTables(
            self.vocabulary, labelled, self.tag_of_state, self.emission_tables.state_priors
        )
        emissions = Emissions(self.emission_tables, settings)
        self._ready = min(settings.ready_words, len(counts.words))
        self.ready_columns = emissions.of_known_words(self._ready)
        if parameters.student:
            self._student = CompiledStudent(
                parameters.student, self.vocabulary, self._ready, parameters.layers
            )
        self.lexicon_words = WordTable.of(parameters.lexicon.words)
        self.lexicon_columns = emissions.of_lexicon(parameters.lexicon)

    @cached_property
    def annotator(self) -> "Annotator":
        """Only those who ask for layers pay for loading it."""
        from tagger.model.layers.annotator import Annotator

        layers = self.parameters.layers or Layers(self.tags)
        return Annotator(layers, self.parameters.column, self.dictionary)

    @cached_property
    def known_columns(self) -> Lattice:
        """A column for every word of the vocabulary."""
        if (words := len(self.counts.words)) == self._ready:
            return self.ready_columns
        return Emissions(self.emission_tables, self.parameters.settings).of_known_words(words)

    def new_rescorer(self) -> Rescorer | None:
        network, settings = self.parameters.network, self.parameters.settings
        if self.parameters.student:
            priors = self.emission_tables.state_priors
            return StudentRescorer(self._student, self.tag_of_state, priors, settings)
        return network and NetworkRescorer(network, self.context_tables, settings)


def _lower_case_rates(counts: Counts, vocabulary: Vocabulary) -> Doubles:
    """For each tag, its tokens without a capital against those that have one within a sentence."""
    size, (_, tags, seen) = len(counts.tags), counts.word_tags
    capital = np.asarray(vocabulary.capital_of)[counts.word_tags.owners()]
    _, previous, states, chained = counts.trigrams
    first = (previous == len(counts.states.tags)) & (states != previous)
    openings = totals(counts.states.tags[states[first]], chained[first], size)
    within = np.maximum(totals(tags, seen * capital, size) - openings, 0)
    return np.minimum((totals(tags, seen * (1 - capital), size) + 1) / (within + 1), 1)


def preset_of(parameters: Parameters) -> str:
    return "distilled" if parameters.student else "accurate" if parameters.network else "fast"


def with_preset(parameters: Parameters, preset: str | None) -> Parameters:
    """`fast` is the HMM alone. `accurate`, like None, is all that the model has."""
    if preset not in (None, "fast", "accurate"):
        raise TaggerError(f"unknown preset {preset!r}; choose fast or accurate")
    if preset == "accurate" and preset_of(parameters) == "fast":
        raise TaggerError("this model has only the fast preset; train it with --preset accurate")
    if preset != "fast" or preset_of(parameters) == "fast":
        return parameters
    plain = {name: Settings._field_defaults[name] for name in DECODING.split()}
    settings = parameters.settings._replace(**plain)
    return parameters._replace(settings=settings, network=None, student=None)
