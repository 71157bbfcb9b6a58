"""A trained model: what its file holds, and the tables that are derived from that."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tagger.arrays import Ints
from tagger.corpus.tag_column import TagColumn
from tagger.corpus.word_table import WordTable
from tagger.lattice.lattice import Lattice
from tagger.model.counts import Counts
from tagger.model.emissions import Emissions, EmissionTables
from tagger.model.expected_counts import ExpectedCounts, with_expected
from tagger.model.guesser.regression import Guesser, GuesserWeights
from tagger.model.layers.parameters import Layers
from tagger.model.lexicon import Lexicon
from tagger.model.provenance import Provenance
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
        counts, settings = (
            with_expected(parameters.counts, parameters.expected_counts),
            parameters.settings,
        )
        self.parameters = parameters
        self.counts = counts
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

        return Annotator(self.parameters.layers or Layers(self.tags), self.parameters.column)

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
