"""Have the teacher learn every layer of a gold corpus, and label other text with them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from tagger.arrays import Ints, Longs
from tagger.corpus.batch import UNLABELLED, IndexedCorpus, IndexedLayer
from tagger.files import StrPath
from tagger.training.distill.encoders import identity
from tagger.training.distill.optimization import Listener, Progress, Saved, fingerprint
from tagger.training.distill.teacher import LABELS_KEPT, SoftLabels, Teacher
from tagger.training.layers.edit_rules import EditRule

TAG = "tag"
# The teacher gives a lemma by choosing among the commonest edit rules.
MAX_EDIT_RULES = 2_000
# The share of a full training that a teacher needs in order to take in a little more gold.
FURTHER_EFFORT = 0.4


class Labelled(NamedTuple):
    """Sentences with the teacher's likeliest label in each layer, and some of its doubts."""

    corpus: IndexedCorpus
    soft: dict[str, SoftLabels]


class Labeller:
    """A teacher and its work folder. The encoder is loaded only if there is work left for it."""

    def __init__(
        self,
        encoder: str,
        gold: IndexedCorpus,
        work: StrPath | None,
        listener: Listener,
        soft_layers: tuple[str, ...] = (TAG, "xpos"),
    ) -> None:
        """All that it will learn from is part of `gold`, which fixes the sets of labels.

        A student learns the teacher's doubts about the `soft_layers`. Of the other layers, only the
        best label is kept.
        """
        self._soft_layers = soft_layers
        self._encoder, self._gold, self.work, self.listener = encoder, gold, work, listener
        # A folder's path may be private, and its name is enough.
        self.name = Path(encoder).resolve().name if Path(encoder).is_dir() else encoder
        self.rules = [rule for rule, _ in Counter(_edit_rules(gold)).most_common() if rule]
        del self.rules[MAX_EDIT_RULES:]
        self.sizes = {TAG: len(gold.tags)} | {
            name: len(self.rules if name == "lemma" else layer.values)
            for name, layer in gold.layers.items()
        }
        self.key = fingerprint(identity(encoder), self.sizes)
        self._lessons: list[tuple[IndexedCorpus, str, float]] = []
        self._learned = 0

    def learn(self, corpus: IndexedCorpus) -> None:
        targets = self._targets(corpus).values()
        self.key = fingerprint(self.key, sentences_of(corpus), *targets)
        self._lessons.append((corpus, self.key, FURTHER_EFFORT if self._lessons else 1))

    def label(self, passages: Iterable[IndexedCorpus], tokens: int = 0) -> Iterator[Labelled]:
        """Label passages that share one list of words. With their `tokens`, report progress."""
        # The list of lemmas starts as the gold's, and grows with each passage.
        spelled = [*self._gold.layers["lemma"].values] if "lemma" in self._gold.layers else []
        lemmas = {lemma: number for number, lemma in enumerate(spelled)}
        done = 0

        def report(more: int) -> None:
            if tokens:
                self._report("Labelling the raw text", done + more, tokens)

        for passage in passages:
            soft = self._soft_labels(sentences_of(passage), report)
            layers = {
                name: IndexedLayer(layer.values, soft[name].labels[:, 0].copy())
                for name, layer in self._gold.layers.items()
            }
            if "lemma" in layers:
                ids = self._lemmas(passage, soft["lemma"], lemmas)
                spelled += islice(lemmas, len(spelled), None)
                layers["lemma"] = IndexedLayer(spelled, ids)
            tag_ids = soft[TAG].labels[:, 0].copy()
            corpus = replace(passage, tags=self._gold.tags, tag_ids=tag_ids, layers=layers)
            yield Labelled(corpus, {name: soft[name] for name in self._soft_layers if name in soft})
            done += len(tag_ids)

    def label_after(
        self, gold: IndexedCorpus, passages: Iterable[IndexedCorpus], tokens: int
    ) -> Labelled:
        """The gold, with any missing tags filled in, and then the passages."""
        given = {TAG: gold.tag_ids} | {name: layer.ids for name, layer in gold.layers.items()}
        soft = {name: _certain(given[name]) for name in self._soft_layers if name in given}
        if (gaps := gold.tag_ids == UNLABELLED).any():
            own, taught = soft[TAG], next(self.label([gold])).soft[TAG]
            own.labels[gaps] = taught.labels[gaps]
            own.probabilities[gaps] = taught.probabilities[gaps]
            gold = replace(gold, tag_ids=soft[TAG].labels[:, 0].copy())
        return joined([Labelled(gold, soft), *self.label(passages, tokens)])

    def saved_labels(self, sentences: list[list[str]]) -> Saved:
        return Saved(self.work, f"labels-{fingerprint(self.key, sentences)}")

    def _soft_labels(
        self, sentences: list[list[str]], report: Callable[[int], object]
    ) -> dict[str, SoftLabels]:
        saved = self.saved_labels(sentences)
        tensors = saved.read()
        if tensors is None:
            labels = self._taught().label(sentences, report)
            tensors = {name: [*map(torch.from_numpy, soft)] for name, soft in labels.items()}
            saved.write(tensors)
        return {name: SoftLabels(*(t.numpy() for t in pair)) for name, pair in tensors.items()}

    @cached_property
    def _teacher(self) -> Teacher:
        return Teacher(self._encoder, self.sizes)

    def _taught(self) -> Teacher:
        for corpus, key, effort in self._lessons[self._learned :]:
            stage = "Training the teacher" + (" on all the gold" if self._learned else "")
            report = partial(self._report, stage)
            saved = Saved(self.work, f"teacher-{key}")
            self._teacher.fine_tune(
                sentences_of(corpus), self._targets(corpus), saved, report, effort
            )
            self._learned += 1
        return self._teacher

    def _report(self, stage: str, done: int, total: int) -> None:
        self.listener(Progress(stage, done, total))

    def _targets(self, corpus: IndexedCorpus) -> dict[str, Ints]:
        targets = {TAG: corpus.tag_ids} | {name: layer.ids for name, layer in corpus.layers.items()}
        if "lemma" in targets:
            numbers = {rule: number for number, rule in enumerate(self.rules)}
            chosen = (
                numbers.get(rule, UNLABELLED) if rule else UNLABELLED
                for rule in _edit_rules(corpus)
            )
            targets["lemma"] = np.fromiter(chosen, np.int32)
        return targets

    def _lemmas(self, passage: IndexedCorpus, soft: SoftLabels, numbers: dict[str, int]) -> Ints:
        """Each word's lemma by the teacher's best rule, where that fits the word."""
        pairs = passage.word_ids.astype(np.int64) << 32 | soft.labels[:, 0]
        pairs, pair_of = np.unique(pairs, return_inverse=True)
        lemmas = (self.rules[p & 0xFFFFFFFF].apply(passage.words[p >> 32]) for p in pairs.tolist())
        ids = (numbers.setdefault(lemma, len(numbers)) if lemma else UNLABELLED for lemma in lemmas)
        return np.fromiter(ids, np.int32)[pair_of]


def sentences_of(corpus: IndexedCorpus) -> list[list[str]]:
    words = [corpus.words[number] for number in corpus.word_ids.tolist()]
    return [words[first:stop] for first, stop in pairwise(corpus.bounds.tolist())]


def joined(parts: list[Labelled]) -> Labelled:
    """One after another. All are numbered by the last one's lists of words and values."""
    corpora, last = [part.corpus for part in parts], parts[-1]
    lengths: Longs = np.concatenate([np.diff(corpus.bounds) for corpus in corpora])
    corpus = IndexedCorpus(
        last.corpus.words,
        last.corpus.tags,
        np.concatenate([corpus.word_ids for corpus in corpora]),
        np.concatenate([corpus.tag_ids for corpus in corpora]),
        np.append(0, np.cumsum(lengths, dtype=np.int64)),
        layers={
            name: layer._replace(ids=np.concatenate([c.layers[name].ids for c in corpora]))
            for name, layer in last.corpus.layers.items()
        },
    )
    soft = {
        name: SoftLabels(*map(np.concatenate, zip(*(p.soft[name] for p in parts), strict=True)))
        for name in last.soft
    }
    return Labelled(corpus, soft)


def _certain(ids: Ints) -> SoftLabels:
    shape = len(ids), LABELS_KEPT
    soft = SoftLabels(np.zeros(shape, np.int32), np.zeros(shape, np.float16))
    soft.labels[:, 0], soft.probabilities[:, 0] = np.maximum(ids, 0), ids != UNLABELLED
    return soft


def _edit_rules(corpus: IndexedCorpus) -> Iterator[EditRule | None]:
    lemmas = corpus.layers.get("lemma", IndexedLayer([], np.zeros(0, np.int32)))
    rules: dict[tuple[int, int], EditRule | None] = {}
    for pair in zip(corpus.word_ids.tolist(), lemmas.ids.tolist(), strict=False):
        if pair not in rules and pair[1] != UNLABELLED:
            rules[pair] = EditRule.between(corpus.words[pair[0]], lemmas.values[pair[1]])
        yield rules.get(pair)
