"""Measure what raw text teaches: refinement, gaps, dictionaries, word classes, speed and memory.

    OPENBLAS_NUM_THREADS=1 python eval/raw_learning.py [PART...] [--split dev]

The raw text is always a treebank's whole train split without its tags, and no run sees a
development set. Labelled sentences are evenly spaced through the split.
"""

import argparse
import logging
import math
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from hmmlearn.hmm import CategoricalHMM
from tasks import TREEBANKS, Tagged, corpus, print_row
from timing import TAGGER, peak_megabytes

from tagger import Tagger, evaluate
from tagger.corpus.tagsets import load_tagset
from tagger.training.guesser import train_guesser
from tagger.training.unsupervised.raw_text import read_raw_text
from tagger.training.unsupervised.refinement import Refinement


@cache
def sentences(task: str, split: str = "train") -> Tagged:
    return list(corpus(task, split))


def spaced(task: str, count: int) -> Tagger:
    """A model trained on that many sentences, or on all if there are fewer."""
    train = sentences(task)
    count = min(count, len(train))
    return Tagger.train([train[i * len(train) // count] for i in range(count)])


def accuracy(tagger: Tagger, task: str, split: str) -> float:
    return 100 * evaluate(tagger, sentences(task, split)).accuracy


def cells(*values: float) -> list[str]:
    return [f"{value:.2f}" for value in values]


def classes_alone(tagger: Tagger, raw: Tagged) -> Tagger:
    """The model from which the first round of Baum-Welch starts."""
    parameters = tagger.model.parameters
    with read_raw_text(raw, tagger.tokenizer, parameters.counts.words) as text:
        return Tagger(next(Refinement(parameters, text).anchored()).parameters)


def few(split: str) -> None:
    """With 100 labelled sentences."""
    names = "before", "plain", "Baum-Welch alone", "classes alone", "both", "errors removed"
    print_row("treebank", *names, header=True)
    removed = []
    for task in TREEBANKS:
        model, raw = spaced(task, 100), sentences(task)
        variants = [
            model,
            model.refine(raw, plain=True, iterations=10),
            model.refine(raw, classes=False),
            classes_alone(model, raw),
            model.refine(raw),
        ]
        scores = [accuracy(variant, task, split) for variant in variants]
        removed.append((scores[-1] - scores[0]) / (100 - scores[0]))
        print_row(task, *cells(*scores), f"{removed[-1]:.1%}")
    print(f"\nMean of the first three: {np.mean(removed[:3]):.1%} (targets: en_ewt 22%, mean 15%)")


def curve(split: str) -> None:
    """Accuracy before refinement, and its change, by labelled sentences (target: -0.1 at worst)."""
    print_row("treebank", 30, 100, 300, "1,000", "half", "all", header=True)
    for task in TREEBANKS:
        raw, row = sentences(task), []
        for count in 30, 100, 300, 1000, len(raw) // 2, len(raw):
            model = spaced(task, count)
            before, after = (accuracy(each, task, split) for each in (model, model.refine(raw)))
            row.append(f"{before:.2f} {after - before:+.2f}")
        print_row(task, *row)


def rounds(split: str) -> None:
    """Accuracy by round, from 100 sentences of en_ewt."""
    shown = 0, 1, 2, 5, 10, 20, 50
    print_row("round", *shown, header=True)
    for name in "anchored", "plain":
        seen: list = []
        spaced("en_ewt", 100).refine(
            sentences("en_ewt"),
            dev=sentences("en_ewt", split),
            iterations=50,
            plain=name == "plain",
            on_round=seen.append,
        )
        assert all(math.isfinite(each.log_likelihood) for each in seen)
        print_row(name, *cells(*(100 * seen[number].accuracy for number in shown)))
        print_row("log likelihood", *cells(*(seen[number].log_likelihood for number in shown)))


def domain(split: str) -> None:
    """A Brown model refined on en_ewt, scored in the 12 universal tags."""
    print_row("trained on", "before", "after", header=True)
    brown, gold, universal = (
        corpus("brown", "train"),
        corpus("en_ewt", split),
        load_tagset("universal"),
    )
    for name, tagset in ("Brown's tags", None), ("universal tags", universal):
        brown = replace(brown, tagset=tagset)
        model = Tagger.train(brown)
        models = model, model.refine(sentences("en_ewt"))
        print_row(
            name, *cells(*(100 * evaluate(m, gold, tagset=universal).accuracy for m in models))
        )


def gaps(split: str) -> None:
    """Training on en_ewt with tags hidden at random."""
    print_row("tokens labelled", "gaps skipped", "gaps learned from", header=True)
    for share in 0.01, 0.1, 0.5, 0.9:
        rng = np.random.default_rng(0)
        partly = [
            [(word, tag if rng.random() < share else "_") for word, tag in sentence]
            for sentence in sentences("en_ewt")
        ]
        model = Tagger.train(partly)
        labelled = model.model.parameters._replace(expected_counts=None)
        guesser = train_guesser(labelled.counts, labelled.settings)
        models = Tagger(labelled._replace(guesser=guesser)), model
        print_row(f"{share:.0%}", *cells(*(accuracy(each, "en_ewt", split) for each in models)))


def dictionary(split: str) -> None:
    """From the train split's dictionary, scored on that text (target: 90 on en_ewt)."""
    names = "first odds", "after Baum-Welch", f"on {split}", "without words seen once or twice"
    print_row("treebank", *names, header=True)
    for task in TREEBANKS:
        raw, tags_of = sentences(task), {}
        for word, tag in (pair for sentence in raw for pair in sentence):
            tags_of.setdefault(word, []).append(tag)
        full = {word: set(tags) for word, tags in tags_of.items()}
        common = {word: set(tags) for word, tags in tags_of.items() if len(tags) > 2}
        start, model = (
            Tagger.induce(raw, lexicon=full, iterations=0),
            Tagger.induce(raw, lexicon=full),
        )
        scores = [accuracy(each, task, "train") for each in (start, model)]
        sparse = accuracy(Tagger.induce(raw, lexicon=common), task, "train")
        print_row(task, *cells(*scores, accuracy(model, task, split), sparse))


def states(_: str) -> None:
    """With no labels, scored on the text itself (targets: many-to-one of 65 and 76 on en_ewt)."""
    names = "classes alone", "many-to-one", "range of five seeds", "one-to-one", "V-measure"
    print_row("treebank", "states", *names, header=True)
    for task, count in [("en_ewt", 17), *((task, 45) for task in TREEBANKS)]:
        raw = sentences(task)
        models = [Tagger.induce(raw, states=count, seed=seed) for seed in range(5)]
        models.append(Tagger.induce(raw, states=count, iterations=0))
        *seeds, start = (evaluate(model, raw).clusters for model in models)
        first, spread = seeds[0], sorted(each.many_to_one for each in seeds)
        shares = start.many_to_one, first.many_to_one, first.one_to_one, first.v_measure
        row = [f"{100 * share:.1f}" for share in shares]
        print_row(
            task, count, *row[:2], f"{100 * spread[0]:.1f} to {100 * spread[-1]:.1f}", *row[2:]
        )


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def speed(_: str) -> None:
    """Thousands of tokens a second in one whole round on en_ewt (target: 4 times hmmlearn)."""
    print_row("labelled sentences", "tagger", "hmmlearn", "ratio", "all of refine, s", header=True)
    raw = sentences("en_ewt")
    for count in 100, 1000, len(raw):
        model = spaced("en_ewt", count)
        parameters = model.model.parameters
        with read_raw_text(raw, model.tokenizer, parameters.counts.words) as text:
            column = np.concatenate([passage.words for passage in text])[:, None]
            peer = CategoricalHMM(len(model.tags), implementation="scaling", n_iter=3, tol=-np.inf)
            steps = Refinement(parameters, text).anchored()
            next(steps)
            calls = partial(next, steps), partial(peer.fit, column, list(map(len, raw)))
            ours, theirs = np.min([list(map(seconds, calls)) for _ in range(5)], axis=0) / [1, 3]
        rates = (f"{text.tokens / each / 1000:,.0f}" for each in (ours, theirs))
        print_row(count, *rates, *cells(theirs / ours, seconds(partial(model.refine, raw))))


def memory(_: str) -> None:
    """Peak megabytes on en_ewt's words, of which a fifth are shuffled so that pairs are new."""
    raw, rng = sentences("en_ewt"), np.random.default_rng(0)
    words = np.array([word for sentence in raw for word, _ in sentence], object)
    ends = np.cumsum([len(sentence) for sentence in raw])[:-1]
    print_row("million tokens", "refine", "induce --states 17", header=True)
    with tempfile.TemporaryDirectory() as folder:
        model, text, output = (Path(folder, name) for name in ("model", "text", "output"))
        spaced("en_ewt", 100).save(model)
        for millions in 1, 10:
            with text.open("w", encoding="utf-8") as stream:
                for _copy in range(round(millions * 1e6 / len(words))):
                    mixed = np.where(rng.random(len(words)) < 0.2, rng.permutation(words), words)
                    stream.writelines(" ".join(line) + "\n" for line in np.split(mixed, ends))
            commands = ["refine", "-m", model], ["induce", "--states", 17, "--iterations", 2]
            common = text, "--from", "tokens", "-o", output
            print_row(millions, *(round(peak_megabytes(*TAGGER, *c, *common)) for c in commands))


PARTS = few, curve, rounds, domain, gaps, dictionary, states, speed, memory

if __name__ == "__main__":
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    by_name = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(by_name))
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - by_name.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    for name in arguments.parts or by_name:
        print(f"\n{by_name[name].__doc__}\n")
        by_name[name](arguments.split)
