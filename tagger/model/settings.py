"""The numbers that turn counts into a model. A model file keeps the ones it was trained with."""

from typing import NamedTuple


class Settings(NamedTuple):
    # How many tags back the transitions look.
    order: int = 2

    # The commonest words get states of their own, one for each tag they take often enough.
    own_state_words: int = 300
    own_state_word_count: int = 8
    own_state_pair_count: int = 2
    # Other words share a state for each common pair of last letter and tag.
    ending_count: int = 100
    ending_pair_count: int = 20

    # Witten-Bell: a history backs off as if each kind of successor had been seen this often.
    backoff: float = 7.0
    # The power of the tag trigram's say in a row that a long history backs off to.
    trigram_power: float = 0.6

    # The guesser learns from words seen at most this often, since new words resemble them.
    rare_count: int = 60
    guesser_rate: float = 0.13
    guesser_passes: int = 6
    # How many sightings of a known word the guess is worth.
    guess_weight: float = 0.8

    # A word keeps the tags within this factor of its likeliest, and a step the paths within `beam`.
    candidate_floor: float = 0.005
    beam: float = 0.01
    # An HMM takes its clues to be independent, so it is too sure. This power of a word's
    # posteriors keeps their order, and makes them match how often they are right.
    confidence_power: float = 0.6
    # How much of the probability that pruning took from a word is kept out of its confidence.
    pruned_doubt: float = 1.0
    # Only so many words get their candidates on loading, and the rest when they are met.
    ready_words: int = 500_000

    # Beside a network: the powers of the transitions, of P(tag | word) and of the network.
    chain_power: float = 1.0
    word_power: float = 1.0
    network_power: float = 0.0

    # A word's floor rises until no more tags than this are left.
    max_candidates: int = 24

    # Whether the small letter of I is ı, as in Turkish. Training finds that out from the words.
    dotless_i: bool = False
    # Whether the guess for a capitalised word follows the same word in lower case.
    follows_lower_case: bool = True
    # Whether a new punctuation mark or symbol is tagged as the known ones of its class are.
    marks_by_class: bool = True
