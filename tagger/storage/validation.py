"""The one boundary between a model file and the unchecked indexing of the kernels."""

import sys

import numpy as np

from tagger.corpus.batch import Spans
from tagger.corpus.formats import check_column
from tagger.corpus.word_table import WordTable
from tagger.limits import MAX_STATES, MAX_TAGS
from tagger.model.constraints import Lexicon
from tagger.model.counts import CAPITALISED, ENDING, FAMILY, LOWER_CASE, Counts
from tagger.model.expected_counts import Learned
from tagger.model.guesser.regression import GuesserWeights
from tagger.model.model import Parameters
from tagger.model.network.weights import MAX_TEMPLATES, WIDTH, Network
from tagger.model.settings import Settings

MAX_COUNT = 1e15


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def validate(parameters: Parameters) -> None:
    """Raise a ValueError for anything that training could not have made."""
    _check_counts(parameters.counts)
    if parameters.learned is not None:
        _check_learned(parameters.learned, parameters.counts)
    _check_guesser(parameters.guesser, len(parameters.counts.tags))
    if parameters.network is not None:
        _check_network(parameters.network, len(parameters.counts.tags))
    _check_lexicon(parameters.lexicon, len(parameters.counts.tags))
    _check_settings(parameters.settings)
    require(check_column(parameters.column) == parameters.column, "the column is unknown")


def _check_counts(counts: Counts) -> None:
    tags, words, word_tags, states, trigrams, unchained = counts
    require(isinstance(tags, list) and 0 < len(tags) <= MAX_TAGS, "the tags are not a list")
    require(all(isinstance(tag, str) and tag for tag in tags), "a tag is not a name")
    require(len(set(tags)) == len(tags), "a tag is listed twice")
    _check_words("words", words)
    _check_ragged("word counts", word_tags.bounds, len(words), word_tags.states, word_tags.weights)
    _check_range("word tags", word_tags.states, 0, len(tags) - 1)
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


def _check_learned(learned: Learned, counts: Counts) -> None:
    _check_counts(counts._replace(word_tags=learned.word_tags, trigrams=learned.trigrams))
    require(len(learned.frequency) == len(counts.words), "the frequencies do not line up")
    _check_range("frequencies", learned.frequency, 0, MAX_COUNT)


def _check_guesser(guesser: GuesserWeights, tag_count: int) -> None:
    require(len(guesser.bias) == tag_count, "the guesser has other tags")
    require(tag_count <= len(guesser.table) < 2**31, "the guesser's table has the wrong size")


def _check_network(network: Network, tag_count: int) -> None:
    from tagger.model.network.templates import FARTHEST, PARTS, Trait

    traits, distances = network.templates.reshape(-1, PARTS, 2).T
    require(0 < traits.shape[1] <= MAX_TEMPLATES, "the network has too many or too few templates")
    _check_range("network's traits", traits, 0, max(Trait))
    _check_range("network's distances", distances, -FARTHEST, FARTHEST)
    rows, rest = divmod(len(network.table), WIDTH)
    require(0 < rows < 2**31 and not rest, "the network's table has the wrong size")
    require(len(network.tag_vectors) == tag_count * WIDTH, "the network has other tags")
    _check_range("network's weights", network.tag_vectors, -1e6, 1e6)


def _check_lexicon(lexicon: Lexicon, tag_count: int) -> None:
    _check_words("lexicon words", lexicon.words)
    _check_ragged("lexicon", lexicon.bounds, len(lexicon.words), lexicon.tags)
    require(np.diff(lexicon.bounds).all(), "a lexicon word has no tag")
    _check_range("lexicon tags", lexicon.tags, 0, tag_count - 1)


def _check_settings(settings: Settings) -> None:
    for name, value in settings._asdict().items():
        require(type(value) in (int, float) and 0 <= value < 1e6, f"{name} is out of range")
    require(settings.order in (1, 2), "the order is not 1 or 2")
    fractions = (
        settings.candidate_floor,
        settings.beam,
        settings.trigram_power,
        settings.confidence_power,
    )
    powers = settings.chain_power, settings.word_power, settings.network_power
    require(max(*fractions, *powers) <= 1, "a fraction is over 1")
    smoothing = settings.backoff, settings.guess_weight
    require(min(smoothing) >= 1e-3, "the smoothing is too weak")


def _check_words(name: str, words: Spans) -> None:
    _check_ragged(name, np.insert(words.ends, 0, 0), len(words), words.data)
    words.data.decode(errors="surrogatepass")
    first_bytes = np.frombuffer(words.data + b" ", np.uint8)[words.starts]
    require((first_bytes & 0xC0 != 0x80).all(), f"the {name} are cut within a character")
    require(len(WordTable.of(words)) == len(words), f"one of the {name} is listed twice")


def _check_ragged(name: str, bounds: np.ndarray, rows: int, *items: np.ndarray | bytes) -> None:
    whole = len(bounds) == rows + 1 and bounds[0] == 0 and (bounds[1:] >= bounds[:-1]).all()
    require(whole and all(len(item) == bounds[-1] for item in items), f"the {name} do not line up")


def _check_range(name: str, values: np.ndarray, low: float, high: float) -> None:
    inside = not len(values) or (low <= values.min() and values.max() <= high)
    require(inside, f"the {name} are out of range")
