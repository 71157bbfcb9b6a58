"""The checks of the layers' indices."""

import sys

import numpy as np

from tagger.model.layers.choice import ATTRIBUTES, TAG_PARTS
from tagger.model.layers.parameters import (
    NONE,
    RULE_CASES,
    Entries,
    Layers,
    LemmatiserWeights,
    MorphologyWeights,
)
from tagger.storage.checks import check_ragged, check_range, check_words, require


def check_layers(layers: Layers, tags: list[str]) -> None:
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
        check_words("listed lemmas", keys)
        whole = len(keys) == len(lemmas) > 0 and (lemmas.ends > lemmas.starts).all()
        require(whole, "the listed lemmas do not line up")


def _check_morphology(morphology: MorphologyWeights, tag_count: int) -> None:
    settling = morphology.settling_counts
    whole = morphology.names and len(morphology.values) == len(settling) * len(morphology.names)
    require(whole, "the analyses do not line up")
    check_ragged("analyses", morphology.tag_bounds, tag_count, settling)
    check_ragged("parts", morphology.part_bounds, len(settling), morphology.parts)
    check_range("parts", morphology.parts, 0, 2 * TAG_PARTS - 1)
    check_range("numbers of parts", np.diff(morphology.part_bounds), 0, 2 * TAG_PARTS)
    check_range("settling counts", settling, 1, 1e6)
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
    check_range("rules' cases", rules[:, 0], 0, len(RULE_CASES) - 1)
    check_range("rules' cuts", rules[:, 1:3], 0, 2**30 - 1)
    check_range("rules' additions", rules[:, 3:], 0, len(letters))
    require((np.diff(rules[:, 3:]) >= 0).all(), "the rules' additions do not line up")
    check_range("rules' letters", letters, 0, sys.maxunicode)
    check_range("readings' tags", readings[:, 0], 0, tag_count - 1)
    check_range("readings", readings[:, :3], NONE, 2**24)
    check_range("readings' rules", readings[:, 3], 0, len(rules) - 1)
    check_range("reaches", reaches, 0, 64)
    _check_entries("readings", words, len(readings))
    _check_entries("stems", stems, len(readings))
    _check_entries("cuts", cuts, len(rules))
    _check_weights(weights, unit)


def _check_entries(name: str, entries: Entries, value_count: int) -> None:
    keys = entries.keys()
    whole = len(keys) == len(entries.counts) and (keys[1:] >= keys[:-1]).all()
    require(whole, f"the dictionary of {name} does not line up")
    check_range(name, entries.values(), 0, value_count - 1)
    check_range(f"counts of {name}", entries.counts, 1, 2**15)


def _check_weights(weights: np.ndarray, unit: int) -> None:
    require(0 <= unit <= 127, "a layer's unit is out of range")
    require(TAG_PARTS < len(weights) < 2**31, "a layer's table has the wrong size")
