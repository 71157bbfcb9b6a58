"""Every variant, on seeded random models, against a list of all paths."""

import pickle
from itertools import product
from math import exp

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from tagger.hmm import HMM, ImpossibleSequenceError

SYMBOLS = 2


def random_rows(rng, allowed, zeros):
    weights = rng.uniform(0.05, 1, allowed.shape) * allowed
    keep = (rng.random(allowed.shape) >= zeros) | (weights == weights.max(-1, keepdims=True))
    return weights * keep / (weights * keep).sum(-1, keepdims=True)


def random_model(variant, has_end, seed):
    rng = np.random.default_rng(seed)
    n, zeros = rng.integers(1, 4) + 2 * (variant == "silent"), 0.35 * (seed % 2)
    silent = rng.permutation(n)[:2].tolist() if variant == "silent" else []
    allowed = np.ones((n, n + has_end))
    for rank, state in enumerate(silent):
        allowed[state, silent[: rank + 1]] = 0
    moves = random_rows(rng, allowed, zeros)
    shape = (n, n, SYMBOLS) if variant == "arcs" else (n, SYMBOLS)
    emissions = random_rows(rng, np.ones(shape), zeros)
    emissions[silent] = 0
    start, end = random_rows(rng, np.ones(n), zeros), moves[:, n] if has_end else None
    return HMM(start, moves[:, :n], emissions, end=end, silent=silent)


def beginnings(model, sequence):
    """Every possible partial path: its states, how many symbols are out, and its probability."""
    on_arcs = model.emissions.ndim == 3

    def extend(path, out, probability):
        for state in model.states:
            step = model.transitions[path[-1], state] if path else model.start[state]
            emits = bool(path) if on_arcs else state not in model.silent
            if emits:
                row = model.emissions[path[-1], state] if on_arcs else model.emissions[state]
                step *= row[sequence[out]] if out < len(sequence) else 0
            if step:
                yield (*path, state), out + emits, probability * step
                yield from extend((*path, state), out + emits, probability * step)

    return list(extend((), 0, 1.0))


def all_paths(model, sequence):
    paths = {}
    for path, out, probability in beginnings(model, sequence):
        stop = path[-1] not in model.silent if model.end is None else model.end[path[-1]]
        if out == len(sequence) and stop:
            paths[path] = probability * stop
    return paths


def emitters(model, path):
    return [state for state in path if state not in model.silent]


def cases(variant, has_end):
    for seed in range(24):
        model = random_model(variant, has_end, seed)
        sequence = np.random.default_rng(seed).integers(SYMBOLS, size=1 + seed % 3).tolist()
        yield model, sequence, all_paths(model, sequence)


pytestmark = [
    pytest.mark.parametrize("variant", ["plain", "silent", "arcs"]),
    pytest.mark.parametrize("has_end", [False, True]),
]


def test_likelihood_and_joint(variant, has_end):
    for model, sequence, paths in cases(variant, has_end):
        assert exp(model.log_likelihood(sequence)) == approx(sum(paths.values()), rel=1e-12)
        for path in list(paths)[:5]:
            assert exp(model.log_joint(sequence, path)) == approx(paths[path], rel=1e-12)


def test_empty_sequence(variant, has_end):
    for model, _, _ in cases(variant, has_end):
        expected = sum(all_paths(model, []).values()) if has_end else 1
        assert exp(model.log_likelihood([])) == approx(expected)
        if expected:
            assert len(model.posteriors([])) == (variant == "arcs")
            assert exp(model.viterbi([]).log_prob) <= expected + 1e-12


def test_best_paths(variant, has_end):
    for model, sequence, paths in cases(variant, has_end):
        if not paths:
            for method in (model.viterbi, model.posteriors):
                with pytest.raises(ImpossibleSequenceError):
                    method(sequence)
            continue
        ranked = sorted(paths.values(), reverse=True)
        for k in (3, 60):
            found = model.best_paths(sequence, k)
            assert [exp(path.log_prob) for path in found] == approx(ranked[:k], rel=1e-12)
            assert [paths[tuple(path.states)] for path in found] == approx(ranked[:k], rel=1e-12)
            assert len({tuple(path.states) for path in found}) == len(found)
        assert model.viterbi(sequence) == found[0]


def test_forward_and_trellis(variant, has_end):
    for model, sequence, paths in cases(variant, has_end):
        total, best = np.zeros((2, len(sequence) + 1, len(model.states)))
        for path, out, probability in beginnings(model, sequence):
            total[out, path[-1]] += probability
            best[out, path[-1]] = max(best[out, path[-1]], probability)
        skip = int(variant == "plain")
        trellis = model.trellis(sequence)
        assert_allclose(np.exp(model.forward(sequence)), total[skip:])
        assert_allclose(np.exp(trellis.scores), best[skip:])
        assert trellis.symbols == (None, *sequence)[skip:]
        assert trellis.path == (model.viterbi(sequence) if paths else None)
        assert (trellis.back_pointers[np.isinf(trellis.scores)] == -1).all()
        for row, state in np.argwhere(np.isfinite(trellis.scores)):
            source, arrival = trellis.back_pointers[row, state], trellis.log_start[state]
            if source >= 0:
                arrival = trellis.scores[row - 1 + trellis.silent[state], source]
                arrival += trellis.log_transitions[source, state]
            assert trellis.scores[row, state] == approx(arrival + trellis.log_emissions[row, state])
        if paths:
            stop = trellis.log_end[trellis.path.states[-1]] if has_end else 0
            assert trellis.scores[trellis.path_cells[-1]] + stop == approx(trellis.path.log_prob)


def test_backward_and_posteriors(variant, has_end):
    for model, sequence, paths in cases(variant, has_end):
        if not paths:
            continue
        expected = np.zeros((len(sequence) + (variant == "arcs"), len(model.states)))
        for path, probability in paths.items():
            expected[np.arange(len(expected)), emitters(model, path)] += probability
        through = np.exp(model.forward(sequence) + model.backward(sequence))[-len(expected) :]
        emitting = emitters(model, model.states)
        assert_allclose(through[:, emitting], expected[:, emitting])
        assert_allclose(model.posteriors(sequence), expected / sum(paths.values()))
        assert model.posterior_decode(sequence) == expected.argmax(axis=1).tolist()


def test_filtering_and_prediction(variant, has_end):
    def mass(model, sequence):
        result = np.zeros(len(model.states))
        for path, out, probability in beginnings(model, sequence):
            result[path[-1]] += probability * (
                out == len(sequence) and path[-1] not in model.silent
            )
        return result

    for model, sequence, _ in cases(variant, has_end):
        sequence = sequence[: 1 if variant == "silent" else 2]
        now = mass(model, sequence)
        if not now.any():
            for method in (model.filter, model.predict):
                with pytest.raises(ImpossibleSequenceError):
                    method(sequence)
            continue
        assert_allclose(model.filter(sequence)[-1], now / now.sum())
        for steps in (1, 2):
            joint = np.zeros((SYMBOLS, len(model.states)))
            for future in product(range(SYMBOLS), repeat=steps):
                joint[future[-1]] += mass(model, [*sequence, *future]) / now.sum()
            assert_allclose(model.predict(sequence, steps), joint.sum(axis=0))
            assert_allclose(model.predict_symbols(sequence, steps), joint.sum(axis=1))


def test_one_round_of_baum_welch(variant, has_end):
    for model, first, _ in cases(variant, has_end):
        sequences = [sequence for sequence in (first, [1, 0], [0]) if all_paths(model, sequence)]
        if not sequences:
            continue
        n = len(model.states)
        start, moves, emissions = np.zeros(n), np.zeros((n, n + 1)), np.zeros(model.emissions.shape)
        for sequence in sequences:
            paths = all_paths(model, sequence)
            likelihood = sum(paths.values())
            for path, probability in paths.items():
                share = probability / likelihood
                rows = (path[:-1], path[1:]) if variant == "arcs" else (emitters(model, path),)
                start[path[0]] += share
                np.add.at(moves, (path, (*path[1:], n)), share)
                np.add.at(emissions, (*rows, sequence), share)
        learnt = model.baum_welch(sequences, 1).model
        old_moves, new_moves = (
            np.column_stack([m.transitions, m.end]) if has_end else m.transitions
            for m in (model, learnt)
        )
        for counts, old, new in (
            (start, model.start, learnt.start),
            (moves[:, : n + has_end], old_moves, new_moves),
            (emissions, model.emissions, learnt.emissions),
        ):
            totals = counts.sum(axis=-1, keepdims=True)
            assert_allclose(new, np.divide(counts, totals, out=old.copy(), where=totals > 0))


def test_baum_welch_climbs_and_keeps_zeros(variant, has_end):
    for seed in range(8):
        model = random_model(variant, has_end, seed)
        drawn = [model.sample(12, seed=draw).symbols for draw in range(10)]
        sequences = [sequence for sequence in drawn if model.log_likelihood(sequence) > -np.inf]
        if not any(sequences):
            continue
        fit = model.baum_welch(sequences, 10, tolerance=-np.inf, restarts=1)
        assert np.diff(fit.log_likelihoods).min() > -1e-10
        assert fit.log_likelihoods[-1] == approx(fit.model.log_likelihoods(sequences).sum())
        for table in ("start", "transitions", "emissions"):
            assert not getattr(fit.model, table)[getattr(model, table) == 0].any()


def test_samples_follow_the_model(variant, has_end):
    model, rng, draws = random_model(variant, has_end, 2), np.random.default_rng(0), 1500
    samples = [model.sample(None if has_end else 2, seed=rng) for _ in range(draws)]
    assert all(model.log_joint(*sample) > -np.inf for sample in samples[:50])
    for sequence in ([0, 0], [0, 1], [1, 0], [1, 1]):
        expected = sum(all_paths(model, sequence).values())
        share = sum(sample.symbols == sequence for sample in samples) / draws
        assert share == approx(expected, abs=4 * (expected / draws) ** 0.5)
    assert model.sample(9, seed=5) == model.sample(9, seed=5)


def test_saving_and_pickling(variant, has_end, tmp_path):
    model = random_model(variant, has_end, 1)
    model.save(tmp_path / "model")
    for copy in (HMM.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        for field in ("start", "transitions", "emissions", "end", "states", "symbols", "silent"):
            assert_array_equal(getattr(copy, field), getattr(model, field))
