"""Time tagger.hmm beside hmmlearn and rustling, and print a Markdown table.

    OPENBLAS_NUM_THREADS=1 python eval/hmm_speed.py [--tokens N] [--repeats N]

All libraries get the same data through their public calls. In the "lists" rows each starts from
Python lists, so the time to convert them counts; in the "array" rows we and hmmlearn start from
a NumPy array, which rustling does not take. We and hmmlearn use one random model, and must agree
on the answers. rustling cannot be given tables, so it learns a model of the same size.
Calls take turns, and the best CPU time of each is kept.
"""

import argparse
import logging
import time
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from rustling.hmm import HiddenMarkovModel

from tagger.hmm import HMM

SYMBOLS = 1000
SHORT = 20
ROUNDS = 5
TARGETS = {"Baum-Welch": 4, "Viterbi": 2, "forward": 2}

Calls = dict[str, Callable[[], Any]]


def hmmlearn_copy(model: HMM) -> CategoricalHMM:
    peer = CategoricalHMM(
        len(model.states),
        n_features=SYMBOLS,
        implementation="scaling",
        init_params="",
        n_iter=ROUNDS,
        tol=-np.inf,
    )
    peer.startprob_ = model.start.copy()
    peer.transmat_ = model.transitions.copy()
    peer.emissionprob_ = model.emissions.copy()
    return peer


def jobs(model: HMM, sequences: list[Any], paths: list[list[int]]) -> Iterator[tuple[str, Calls]]:
    """Each job's calls. Ours and hmmlearn's arrive at the same log probability."""
    lengths = [len(sequence) for sequence in sequences]
    from_lists = isinstance(sequences[0], list)
    peer = hmmlearn_copy(model)

    def column() -> np.ndarray:
        if from_lists:
            return np.fromiter(chain.from_iterable(sequences), np.int64, sum(lengths))[:, None]
        return sequences[0][:, None]

    def our_baum_welch() -> float:
        return model.baum_welch(sequences, ROUNDS, tolerance=-np.inf).log_likelihoods[-2]

    baum_welch: Calls = {
        "tagger": our_baum_welch,
        "hmmlearn": lambda: hmmlearn_copy(model).fit(column(), lengths).monitor_.history[-1],
    }
    viterbi: Calls = {
        "tagger": lambda: model.viterbi_paths(sequences),
        "hmmlearn": lambda: peer.decode(column(), lengths)[0],
    }
    forward: Calls = {
        "tagger": lambda: model.log_likelihoods(sequences).sum(),
        "hmmlearn": lambda: peer.score(column(), lengths),
    }
    if from_lists:
        words = [list(map(str, sequence)) for sequence in sequences]
        rust = HiddenMarkovModel(n_states=len(model.states))
        rust.fit(words, [list(map(str, path)) for path in paths])
        viterbi["rustling"] = lambda: rust.predict(words)
        forward["rustling"] = lambda: rust.score(words)
    yield from {"Baum-Welch": baum_welch, "Viterbi": viterbi, "forward": forward}.items()


def best_seconds(calls: Calls, repeats: int) -> dict[str, float]:
    seconds, answers = dict.fromkeys(calls, np.inf), {}
    for _ in range(repeats):
        for name, call in calls.items():
            answers.pop(name, None)
            began = time.process_time()
            answers[name] = call()
            seconds[name] = min(seconds[name], time.process_time() - began)
    if isinstance(answers["tagger"], list):
        answers["tagger"] = sum(path.log_prob for path in answers["tagger"])
    np.testing.assert_allclose(answers["tagger"], answers["hmmlearn"], rtol=1e-9)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description="Time tagger.hmm beside hmmlearn and rustling.")
    parser.add_argument("--tokens", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)

    print(f"Millions of symbols a second (a round, for Baum-Welch), on {options.tokens:,}.\n")
    print("| job | states | input | tagger | hmmlearn | rustling | ratio to the faster | target |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for states in (3, 17, 49):
        symbols, path = HMM.random(states, SYMBOLS, seed=1).sample(options.tokens, seed=2)
        cuts = range(0, options.tokens, SHORT)
        inputs = {
            f"lists of {SHORT}": [[row[i : i + SHORT] for i in cuts] for row in (symbols, path)],
            "one list": [[symbols], [path]],
            "one array": [[np.array(symbols)], [path]],
        }
        model = HMM.random(states, SYMBOLS, seed=3)
        for shape, (sequences, paths) in inputs.items():
            for job, calls in jobs(model, sequences, paths):
                seconds = best_seconds(calls, options.repeats)
                millions = options.tokens * (ROUNDS if job == "Baum-Welch" else 1) / 1e6
                rates = " | ".join(
                    f"{millions / seconds[name]:.2f}" if name in seconds else ""
                    for name in ("tagger", "hmmlearn", "rustling")
                )
                ours = seconds.pop("tagger")
                ratio = min(seconds.values()) / ours
                print(f"| {job} | {states} | {shape} | {rates} | {ratio:.1f}× | {TARGETS[job]}× |")


if __name__ == "__main__":
    main()
