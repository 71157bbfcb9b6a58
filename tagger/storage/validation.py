"""The one boundary between a model file and the unchecked indexing of the kernels."""

import sys

import numpy as np

from tagger.corpus.batch import Spans
from tagger.corpus.tag_column import check_column
from tagger.corpus.word_table import WordTable
from tagger.limits import MAX_STATES, MAX_TAGS
from tagger.model.counts import CAPITALISED, ENDING, FAMILY, LOWER_CASE, Counts, ExpectedCounts
from tagger.model.guesser import GuesserWeights
from tagger.model.layers.choice import ATTRIBUTES, TAG_PARTS
from tagger.model.layers.parameters import (
    NONE,
    RULE_CASES,
    Entries,
    Layers,
    LemmatiserWeights,
    MorphologyWeights,
)
from tagger.model.lexicon import Lexicon
from tagger.model.model import Parameters
from tagger.model.rescorers.network.context import WIDTH
from tagger.model.rescorers.network.weights import (
    MAX_DISTANCE,
    MAX_TEMPLATES,
    NEVER_SURE,
    PARTS,
    Network,
    Trait,
)
from tagger.model.rescorers.student.weights import MAX_BIAS, SCALE_BITS, WIDTHS, StudentWeights
from tagger.model.settings import Settings
from tagger.model.words.dictionary import (
    LONGEST_LEMMA,
    PARADIGM_WIDTH,
    DictionaryTables,
    entry_layout,
)
from tagger.storage.parts import require

MAX_COUNT = 1e15


def validate(parameters: Parameters) -> None:
    """Raise a ValueError for anything that training could not have made."""
    _check_counts(parameters.counts)
    if parameters.expected_counts is not None:
        _check_expected(parameters.expected_counts, parameters.counts)
    _check_guesser(parameters.guesser, len(parameters.counts.tags))
    if parameters.network is not None:
        _check_network(parameters.network, len(parameters.counts.tags))
    if parameters.layers is not None:
        _check_layers(parameters.layers, parameters.counts.tags)
    if parameters.student is not None:
        require(parameters.network is None, "there is both a network and a student")
        _check_student(parameters.student, len(parameters.counts.tags), parameters.layers)
    if parameters.dictionary is not None:
        _check_dictionary(parameters.dictionary)
    _check_lexicon(parameters.lexicon, len(parameters.counts.tags))
    _check_settings(parameters.settings)
    require(check_column(parameters.column) == parameters.column, "the column is unknown")


def _check_counts(counts: Counts) -> None:
    tags, words, word_tags, states, trigrams, unchained = counts
    require(0 < len(tags) <= MAX_TAGS, "there are no tags, or too many")
    require(all(isinstance(tag, str) and tag for tag in tags), "a tag is not a name")
    require(len(set(tags)) == len(tags), "a tag is listed twice")
    _check_words("words", words)
    _check_ragged("word counts", word_tags.bounds, len(words), word_tags.labels, word_tags.weights)
    _check_range("word tags", word_tags.labels, 0, len(tags) - 1)
    _check_range("word counts", word_tags.weights, 0, MAX_COUNT)

    require(
        len(states.tags) == len(states.kinds) == len(states.owners), "the states do not line up"
    )
    _check_range("state tags", states.tags, 0, len(tags) - 1)
    require(len(states.tags) <= MAX_STATES, "there are too many states")
    _check_range("state kinds", states.kinds, LOWER_CASE, FAMILY)
    _check_range("state owners", states.owners[states.kinds == FAMILY], 0, len(words) - 1)
    _check_range("state endings", states.owners[states.kinds == ENDING], 1, sys.maxunicode)
    open_states = np.bincount(states.tags[states.kinds <= CAPITALISED], minlength=len(tags))
    require(open_states.all(), "a tag has no open state")

    require(len({np.size(part) for part in trigrams}) == 1, "the trigrams do not line up")
    _check_range("trigram tags", trigrams.earlier_tags, 0, len(tags))
    _check_range("trigram states", trigrams.previous_states, 0, len(states.tags))
    _check_range("trigram states", trigrams.states, 0, len(states.tags))
    _check_range("trigram counts", trigrams.counts, 0, MAX_COUNT)
    if unchained is not None:
        require(len(unchained) == len(tags) + 1, "the unchained counts do not line up")
        _check_range("unchained counts", unchained, 0, MAX_COUNT)


def _check_expected(expected: ExpectedCounts, counts: Counts) -> None:
    _check_counts(counts._replace(word_tags=expected.word_tags, trigrams=expected.trigrams))
    require(len(expected.frequency) == len(counts.words), "the frequencies do not line up")
    _check_range("frequencies", expected.frequency, 0, MAX_COUNT)


def _check_guesser(guesser: GuesserWeights, tag_count: int) -> None:
    require(len(guesser.bias) == tag_count, "the guesser has other tags")
    require(tag_count <= len(guesser.table) < 2**31, "the guesser's table has the wrong size")


def _check_network(network: Network, tag_count: int) -> None:
    count, *parts = network.templates.shape
    require(0 < count <= MAX_TEMPLATES and parts == [PARTS, 2], "the templates have a wrong shape")
    traits, distances = network.templates.T
    _check_range("network's traits", traits, 0, max(Trait))
    _check_range("network's distances", distances, -MAX_DISTANCE, MAX_DISTANCE)
    rows, width = network.table.shape
    require(0 < rows < 2**31 and width == WIDTH, "the network's table has the wrong size")
    require(network.tag_vectors.shape == (tag_count, width), "the network has other tags")
    _check_range("network's weights", network.tag_vectors, -1e6, 1e6)
    require(0 <= network.least_doubt <= 1, "the network's least doubt is out of range")
    require(0 <= network.sure_lead <= NEVER_SURE, "the network's sure lead is out of range")


def _check_student(student: StudentWeights, tag_count: int, layers: Layers | None) -> None:
    (rows, width), units = student.table.shape, len(student.hidden.biases)
    require(rows == len(student.keys) + 1, "the student's table has the wrong size")
    require({width, units} <= {*WIDTHS}, "the student has a layer of an odd width")
    shapes = [
        (student.projection, 4 * width, width),
        (student.first_scores, tag_count, 4 * width),
        (student.hidden, units, 4 * width),
        (student.second_scores, tag_count, units),
    ]
    if head := student.analysis_head:
        morphologies = layers.morphologies if layers else ()
        require(morphologies, "the student's analyses are of no layer")
        _check_range("student's analyses", head.analyses, 0, morphologies[0].tag_bounds[-1] - 1)
        require((np.diff(head.analyses) > 0).all(), "the student's analyses are out of order")
        shapes.append((head.first_scores, len(head.analyses), 4 * width))
        shapes.append((head.second_scores, len(head.analyses), units))
    for (weights, biases, scales), outputs, inputs in shapes:
        fits = weights.shape == (outputs, inputs) and len(biases) == len(scales) == outputs
        require(fits, "the student's layers do not line up")
        _check_range("student's biases", biases, -MAX_BIAS, MAX_BIAS)
        _check_range("student's scales", scales, 0, 1 << SCALE_BITS)


def _check_dictionary(dictionary: DictionaryTables) -> None:
    entries, buckets, lemmas, paradigm_of, paradigms, _ = dictionary
    require(len(buckets) > 1, "the dictionary has no bucket")
    _check_ragged("dictionary's buckets", buckets, len(buckets) - 1, entries[1:])
    bits = entry_layout(int(buckets[-1]), len(lemmas))[-1]
    require(entries.shape == (buckets[-1] + 1, bits // 8), "the entries have a wrong shape")
    require(len(lemmas), "the dictionary has no headword")
    _check_range("lemmas' sizes", lemmas.ends - lemmas.starts, 0, LONGEST_LEMMA)
    require(paradigms.shape[1] == PARADIGM_WIDTH, "the paradigms have a wrong shape")
    require(len(paradigm_of) == len(lemmas), "the paradigms do not line up")
    _check_range("paradigms' numbers", paradigm_of, 0, len(paradigms) - 1)
    _check_range("paradigms", paradigms, 0, 2**31)


def _check_lexicon(lexicon: Lexicon, tag_count: int) -> None:
    _check_words("lexicon words", lexicon.words)
    _check_ragged("lexicon", lexicon.bounds, len(lexicon.words), lexicon.tags)
    require(np.diff(lexicon.bounds).all(), "a lexicon word has no tag")
    _check_range("lexicon tags", lexicon.tags, 0, tag_count - 1)


def _check_settings(settings: Settings) -> None:
    for name, value in settings._asdict().items():
        require(0 <= value < 1e6, f"{name} is out of range")
    require(settings.order in (1, 2), "the order is not 1 or 2")
    fractions = (
        settings.candidate_floor,
        settings.beam,
        settings.trigram_power,
        settings.confidence_power,
        settings.pruned_doubt,
    )
    powers = settings.chain_power, settings.word_power, settings.network_power
    require(max(*fractions, *powers) <= 1, "a fraction is over 1")
    smoothing = settings.backoff, settings.guess_weight
    require(min(smoothing) >= 1e-3, "the smoothing is too weak")
    require(1 <= settings.guesser_passes <= 100, "guesser_passes is out of range")
    require(settings.guesser_rate <= 10, "guesser_rate is out of range")
    require(1 <= settings.max_candidates <= 100, "max_candidates is out of range")


def _check_layers(layers: Layers, tags: list[str]) -> None:
    require(layers.tags == tags, "the layers have other tags")
    names = [name for morphology in layers.morphologies for name in morphology.names]
    require(sorted(names) in ([], ["feats"], ["xpos"], ["feats", "xpos"]), "a layer is unknown")
    for morphology in layers.morphologies:
        _check_morphology(morphology, len(tags))
        require(layers.lemmatiser or not morphology.reads_lemmas, "the lemmatiser is missing")
    if layers.lemmatiser:
        _check_lemmatiser(layers.lemmatiser, len(tags))
    if layers.listed:
        keys, lemmas = layers.listed
        _check_words("listed lemmas", keys)
        whole = len(keys) == len(lemmas) > 0 and (lemmas.ends > lemmas.starts).all()
        require(whole, "the listed lemmas do not line up")


def _check_morphology(morphology: MorphologyWeights, tag_count: int) -> None:
    settling = morphology.settling_counts
    whole = morphology.names and len(morphology.values) == len(settling) * len(morphology.names)
    require(whole, "the analyses do not line up")
    _check_ragged("analyses", morphology.tag_bounds, tag_count, settling)
    _check_ragged("parts", morphology.part_bounds, len(settling), morphology.parts)
    _check_range("parts", morphology.parts, 0, 2 * TAG_PARTS - 1)
    _check_range("numbers of parts", np.diff(morphology.part_bounds), 0, 2 * TAG_PARTS)
    _check_range("settling counts", settling, 1, 1e6)
    _check_entries("analyses", morphology.words, len(settling))
    _check_entries("endings", morphology.endings, len(settling))
    if morphology.lemmas:
        _check_entries("lemmas", morphology.lemmas, len(settling))
    if morphology.attributes is not None:
        whole = morphology.attributes.shape == (len(settling), ATTRIBUTES)
        require(whole, "the attributes do not line up")
    _check_weights(morphology.weights, morphology.unit)


def _check_lemmatiser(lemmatiser: LemmatiserWeights, tag_count: int) -> None:
    rules, letters, readings, words, stems, cuts, reaches, weights, unit, finals = lemmatiser
    require(finals is None or len(finals) <= 64, "there are too many final letters")
    whole = rules.shape[1] == 6 and readings.shape[1] == 4 and reaches.shape == (tag_count, 3)
    require(whole and len(rules) and not rules[0].any(), "the edit rules do not line up")
    _check_range("rules' cases", rules[:, 0], 0, len(RULE_CASES) - 1)
    _check_range("rules' cuts", rules[:, 1:3], 0, 2**30 - 1)
    _check_range("rules' additions", rules[:, 3:], 0, len(letters))
    require((np.diff(rules[:, 3:]) >= 0).all(), "the rules' additions do not line up")
    _check_range("rules' letters", letters, 0, sys.maxunicode)
    _check_range("readings' tags", readings[:, 0], 0, tag_count - 1)
    _check_range("readings", readings[:, :3], NONE, 2**24)
    _check_range("readings' rules", readings[:, 3], 0, len(rules) - 1)
    _check_range("reaches", reaches, 0, 64)
    _check_entries("readings", words, len(readings))
    _check_entries("stems", stems, len(readings))
    _check_entries("cuts", cuts, len(rules))
    _check_weights(weights, unit)


def _check_entries(name: str, entries: Entries, value_count: int) -> None:
    keys = entries.keys()
    whole = len(keys) == len(entries.counts) and (keys[1:] >= keys[:-1]).all()
    require(whole, f"the dictionary of {name} does not line up")
    _check_range(name, entries.values(), 0, value_count - 1)
    _check_range(f"counts of {name}", entries.counts, 1, 2**15)


def _check_weights(weights: np.ndarray, unit: int) -> None:
    require(0 <= unit <= 127, "a layer's unit is out of range")
    require(TAG_PARTS < len(weights) < 2**31, "a layer's table has the wrong size")


def _check_words(name: str, words: Spans) -> None:
    require(len(WordTable.of(words)) == len(words), f"one of the {name} is listed twice")


def _check_ragged(name: str, bounds: np.ndarray, rows: int, *items: np.ndarray) -> None:
    whole = len(bounds) == rows + 1 and bounds[0] == 0 and (bounds[1:] >= bounds[:-1]).all()
    require(whole and all(len(item) == bounds[-1] for item in items), f"the {name} do not line up")


def _check_range(name: str, values: np.ndarray, low: float, high: float) -> None:
    inside = not values.size or (low <= values.min() and values.max() <= high)
    require(inside, f"the {name} are out of range")
