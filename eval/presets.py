"""Time our models and the peers on en_ewt in one run, and plot accuracy against speed.

With --mechanisms, print what each part of the accurate preset adds on the dev splits instead.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

from accuracy import accurate, fast
from matplotlib import pyplot, ticker
from peers import PEERS, TagSents, accuracy, spacy_small
from tasks import TASKS, Tagged, corpus, print_row, words_of
from timing import first_words, seconds, settle, unseen_sentences

from tagger import Tagger
from tagger.model.model import Parameters
from tagger.model.rescorers.network.weights import ALL
from tagger.training.indexing import index_corpus
from tagger.training.network import with_network

PLOT = Path(__file__).parent.parent / "docs" / "presets.svg"
OURS = {"`train`": fast, "`train --preset accurate`": accurate}
# These come trained.
BUNDLED = {
    "`en`": lambda _: Tagger.load().tag_sents,
    "`en --preset fast`": lambda _: Tagger.load(preset="fast").tag_sents,
}
SPACY = {"spaCy en_core_web_sm": spacy_small} if find_spec("en_core_web_sm") else {}
TURNS, TURN_TOKENS = 3, 200_000


class Result(NamedTuple):
    accuracy: float
    tokens_per_second: float
    training_seconds: float


def measure(learners: dict[str, Callable[[Tagged], TagSents]]) -> dict[str, Result]:
    """The taggers take turns, each time on text that none has seen. The median rate is kept."""
    train, test = list(corpus("en_ewt", "train")), list(corpus("en_ewt", "test"))
    taggers, training = {}, {}
    for name, learn in learners.items():
        start = time.perf_counter()
        taggers[name] = learn(train)
        training[name] = time.perf_counter() - start
    unseen, rates = unseen_sentences(), {name: [] for name in taggers}
    for turn in range(TURNS):
        text = first_words(unseen[turn::TURNS], TURN_TOKENS)
        for name, tag_sents in taggers.items():
            rates[name].append(sum(map(len, text)) / seconds(tag_sents, words_of(text)))
    return {
        name: Result(100 * accuracy(tag_sents, train, test), median(rates[name]), training[name])
        for name, tag_sents in taggers.items()
    }


def print_results(results: dict[str, Result]) -> None:
    fastest = results["rustling HMM"].tokens_per_second
    print_row("tagger", "accuracy", "tokens/s", "× rustling", "training", header=True)
    for name, (score, rate, training) in results.items():
        trains = "" if name in BUNDLED | SPACY else f"{training:.2f} s"
        print_row(name, f"{score:.2f}", f"{rate:,.0f}", f"{rate / fastest:.2g}", trains)


def plot(results: dict[str, Result], path: Path) -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "presets"})
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    for name, (score, rate, _) in results.items():
        colour = "#0b62c4" if name in OURS | BUNDLED else "#666666"
        axes.plot(rate, score, "o", color=colour)
        axes.annotate(
            name.strip("`"), (rate, score), (7, -3), textcoords="offset points", color=colour
        )
    rates = [result.tokens_per_second for result in results.values()]
    axes.set(xscale="log", xlim=(min(rates) / 1.5, max(rates) * 3))
    axes.set(xlabel="tokens tagged per second, on one core", ylabel="accuracy on en_ewt test (%)")
    axes.xaxis.set_major_formatter(ticker.EngFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8e8e8")
    figure.savefig(path, metadata={"Date": None})


def stages(train: Tagged) -> Iterator[tuple[str, Parameters]]:
    """The accurate model built up part by part, and then without one part at a time."""
    indexed, _ = index_corpus(train, None)
    plain = Tagger.train(train).model.parameters
    yield "`fast`", plain
    additions = "network on the word alone", "neighbours", "pairs", "sentence (`accurate`)"
    for count, addition in enumerate(additions, 1):
        full = with_network(plain, indexed, ALL[:count])
        yield f"+ {addition}", full
    yield "without the HMM's weights", adjusted(full, chain_power=0, word_power=0)
    yield (
        "without the wider lattice",
        adjusted(full, candidate_floor=plain.settings.candidate_floor),
    )
    yield "without held-out folds", with_network(plain, indexed, member_folds=(1, 1))
    vectors = full.network.tag_vectors.reshape(len(indexed.tags), 2, -1) * [[2], [0]]
    alone = full.network._replace(tag_vectors=vectors.astype("float32").reshape(len(vectors), -1))
    yield "without the second member", full._replace(network=alone)


def adjusted(parameters: Parameters, **settings: float) -> Parameters:
    return parameters._replace(settings=parameters.settings._replace(**settings))


def print_mechanisms(tasks: list[str]) -> None:
    scores: dict[str, list[float]] = {}
    for task in tasks:
        train, dev = list(corpus(task, "train")), list(corpus(task, "dev"))
        for stage, parameters in stages(train):
            score = 100 * accuracy(Tagger(parameters).tag_sents, train, dev)
            scores.setdefault(stage, []).append(score)
    print_row("model", *tasks, "mean", header=True)
    for stage, row in scores.items():
        print_row(stage, *(f"{score:.2f}" for score in [*row, sum(row) / len(row)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mechanisms", nargs="*", metavar="TASK", help="by default, every task")
    parser.add_argument("--plot", type=Path, default=PLOT)
    options = parser.parse_args()
    if options.mechanisms is not None:
        print_mechanisms(options.mechanisms or list(TASKS))
        return
    settle()
    results = measure(PEERS | SPACY | OURS | BUNDLED)
    print_results(results)
    plot(results, options.plot)


if __name__ == "__main__":
    main()
