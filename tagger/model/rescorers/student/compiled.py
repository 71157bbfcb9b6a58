"""A student that is ready to run: its weights as the kernels take them, and common words' codes."""

# Some attributes are declared only in the .pxd file.
# mypy: disable-error-code="attr-defined"

from __future__ import annotations

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.tagger.model.rescorers.student.records import (
    KEY_COUNT,
    MAX_WIDTH,
    Kernels,
    Layer,
)
from cython.cimports.tagger.model.rescorers.student.word_features import find_rows
from cython.cimports.tagger.model.words.spelling import Spelling
from cython.cimports.tagger.model.words.vocabulary import Vocabulary
from cython.cimports.tagger.native import prefetch

from tagger.arrays import aligned_zeros
from tagger.model.layers.parameters import Layers
from tagger.model.rescorers.student.instruction_sets import chosen_kernels
from tagger.model.rescorers.student.weights import GATE_STEPS, Dense, StudentWeights
from tagger.model.rescorers.student.word_features import key_table


@cython.final
@cython.cclass
class CompiledStudent:
    """Read-only, and shared by threads. The last row of `codes` is a sentence's edge."""

    def __init__(
        self,
        weights: StudentWeights,
        vocabulary: Vocabulary,
        coded_words: int,
        layers: Layers | None,
    ) -> None:
        """The vocabulary's first `coded_words` get their codes now."""
        record: bytes = chosen_kernels()
        memcpy(
            cython.address(self.kernels), cython.cast(cython.p_char, record), cython.sizeof(Kernels)
        )
        self.table, self.rows = weights.table, key_table(weights.keys)
        self.width, self.hidden_units = weights.table.shape[1], len(weights.hidden.biases)
        shares = 1 / (1 + np.exp(-np.arange(-128, 128) / GATE_STEPS))
        self.sigmoid = (256 * shares).round().clip(max=255).astype(np.uint8)
        self.arrays = []  # type: list[tuple[np.ndarray, Dense]]
        self.projection, self.hidden = self._layer(weights.projection), self._layer(weights.hidden)
        self.tag_head = self._layer(weights.first_scores), self._layer(weights.second_scores)
        self.analyses = self.tag_units = None
        if layers and (head := weights.analysis_head):
            self.analysis_head = self._layer(head.first_scores), self._layer(head.second_scores)
            units = np.searchsorted(head.analyses, layers.morphologies[0].tag_bounds)
            self.analyses, self.tag_units = head.analyses, units.astype(np.int32)

        self.coded_words = coded_words
        self.codes = aligned_zeros((coded_words + 1, 5 * self.width), np.uint8)
        spelling: Spelling = Spelling()
        word: cython.int
        for word in range(self.coded_words):
            vocabulary.spell(word, spelling)
            self.encode(spelling, cython.address(self.codes[word, 0]))
        edge: cython.p_const_schar = cython.address(self.table[self.table.shape[0] - 1, 0])
        self._encode_rows(cython.address(edge), 1, cython.address(self.codes[self.coded_words, 0]))

    def _layer(self, dense: Dense) -> Layer:
        numbers = aligned_zeros(dense.weights.shape, f"i{self.kernels.number_bytes}")
        numbers[:] = dense.weights
        weights: cython.const_uchar[:, ::1] = numbers.view(np.uint8)
        made_up = self.kernels.zero * dense.weights.sum(axis=1, dtype=np.int32)
        dense = dense._replace(biases=dense.biases + made_up)
        biases: cython.const_int[::1] = dense.biases
        scales: cython.const_int[::1] = dense.scales
        # The pointers are good for as long as the arrays are held.
        self.arrays.append((numbers, dense))
        return Layer(
            weights=cython.address(weights[0, 0]),
            biases=cython.address(biases[0]),
            scales=cython.address(scales[0]),
            width=numbers.shape[1],
        )

    def encode(self, word: Spelling, code: cython.p_uchar) -> None:
        found = cython.declare(cython.int[KEY_COUNT])
        rows = cython.declare(cython.p_const_schar[KEY_COUNT])
        count: cython.int = find_rows(word, self.rows, found)
        feature: cython.int
        for feature in range(count):
            rows[feature] = cython.address(self.table[found[feature], 0])
            prefetch(rows[feature])
        self._encode_rows(rows, count, code)

    def _encode_rows(
        self, rows: cython.pp_const_schar, count: cython.int, code: cython.p_uchar
    ) -> None:
        vector = cython.declare(cython.short[MAX_WIDTH])
        self.kernels.embed(rows, count, self.width, vector)
        self.kernels.project(
            cython.address(self.projection), vector, cython.address(self.sigmoid[0]), code
        )
