"""Run a distillation, and keep its student only if that beats the HMM on held-out gold."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from tagger.corpus.batch import UNLABELLED, Batch, IndexedCorpus, Spans
from tagger.corpus.parsing import LAYERS
from tagger.corpus.splice import take
from tagger.corpus.tag_column import TagColumn, check_column
from tagger.decoding.engine import Engine
from tagger.decoding.tagging import Request
from tagger.errors import CorpusError
from tagger.files import StrPath
from tagger.model.model import Parameters
from tagger.parallel import THIS_THREAD
from tagger.tokenizer.traits import LearningTokenizer
from tagger.training.dictionary import Language
from tagger.training.distill.assembly import (
    TrainingText,
    estimate_hmm,
    estimate_layers,
    with_student,
)
from tagger.training.distill.labelling import TAG, Labeller, sentences_of
from tagger.training.distill.optimization import Listener, Progress
from tagger.training.distill.student_training import train_student
from tagger.training.indexing import index_corpus, select
from tagger.training.layers import with_gaps_marked
from tagger.training.network import with_network
from tagger.training.supervised import NO_LANGUAGE, train_indexed
from tagger.training.unsupervised.raw_text import RawText, read_raw_text
from tagger.training.unsupervised.refinement import refine

MIN_GOLD_SENTENCES = 5
MAX_DISTILLED_TOKENS = 50_000_000
# One gold sentence in so many is held out, or fewer if that would be more than so many tokens.
HELD_OUT_EVERY, MAX_HELD_OUT_TOKENS = 5, 5_000
# With one in this many held out, the trial's model is final. With more, the winner is trained
# again on all the gold, and so the trial takes only a sample of the raw text.
NEGLIGIBLE_EVERY, TRIAL_TOKENS = 10, 25_000
# From less text, the accurate preset's network learns more than the student does.
MIN_STUDENT_TOKENS = 400_000


class Comparison(NamedTuple):
    """Accuracies on the gold `tokens` that a distillation held out."""

    tokens: int
    # The HMM of the other gold sentences, and the same after `refine` on the raw text.
    plain: float
    refined: float
    teacher: float
    student: float

    @property
    def winner(self) -> str:
        """The kind of model that is kept. In a tie it is not the student."""
        return max(("refined", "plain", "student"), key=self._asdict().__getitem__)


class Raw(NamedTuple):
    """Untagged text that can be read again and again."""

    passages: Callable[[], Iterable[IndexedCorpus]]
    tokens: int

    @classmethod
    def of(cls, text: RawText) -> "Raw":
        words = text.words.strings()

        def passages() -> Iterator[IndexedCorpus]:
            for ids, bounds, _ in text:
                yield IndexedCorpus(words, [], ids, ids, bounds.astype(np.int64))

        return cls(passages, text.tokens)

    def sample(self, tokens: int) -> "Raw":
        first = next(iter(self.passages()))
        step = math.ceil(len(first.word_ids) / tokens)
        sample = select(first, np.arange(0, len(first.bounds) - 1, step))
        return Raw(lambda: [sample], len(sample.word_ids))


def read_gold(
    gold: Iterable[Any], column: TagColumn, language: Language = NO_LANGUAGE
) -> tuple[IndexedCorpus, Parameters]:
    """The corpus with the layers that have any values, and its plain HMM."""
    name = getattr(gold, "name", "the gold corpus")
    corpus, found = index_corpus(gold, check_column(column), THIS_THREAD, LAYERS)
    plain = train_indexed(corpus, found or column, name=name, language=language)
    names = plain.layers.names if plain.layers else ()
    layers = with_gaps_marked(corpus).layers
    return replace(corpus, layers={name: layers[name] for name in names}), plain


def distill(
    raw: Any,
    gold: Iterable[Any],
    *,
    teacher: str,
    work: StrPath | None,
    column: TagColumn,
    language: Language,
    listener: Listener,
) -> tuple[Parameters, Comparison]:
    """See `Tagger.distill`."""
    corpus, plain = read_gold(gold, column, language)
    rest, held_out, every = _split(corpus, getattr(gold, "name", "the gold corpus"))
    final = every >= NEGLIGIBLE_EVERY
    tokenizer = LearningTokenizer(plain.conventions)
    listener(Progress("Reading the raw text"))
    with read_raw_text(raw, tokenizer, Spans.of(corpus.words)) as numbered:
        if numbered.tokens > MAX_DISTILLED_TOKENS:
            raise CorpusError(
                f"the raw text has {numbered.tokens:,} words, and the limit is "
                f"{MAX_DISTILLED_TOKENS:,}; give a part of it"
            )
        text = Raw.of(numbered)
        sample = text if final else text.sample(TRIAL_TOKENS)
        labeller = Labeller(teacher, corpus, work, listener)
        labeller.learn(rest)
        taught = _accuracies(held_out, next(labeller.label([held_out])).corpus)
        seed = train_indexed(rest, plain.column, language=language)
        unaided = _scores(seed, held_out)
        trusted = [name for name in corpus.layers if taught[name] > unaided.get(name, 0)]
        student = _student(labeller, rest, sample, seed, trusted)
        listener(Progress("Refining the HMM, to compare"))
        refined = _scores(_refined(seed, sample), held_out)[TAG]
        tokens = np.count_nonzero(held_out.tag_ids != UNLABELLED)
        accuracies = unaided[TAG], refined, taught[TAG], _scores(student, held_out)[TAG]
        comparison = Comparison(int(tokens), *accuracies)
        if comparison.winner != "student":
            kept = _refined(plain, text) if comparison.winner == "refined" else plain
        else:
            if not final:
                labeller.learn(corpus)
                student = _student(labeller, corpus, text, plain, trusted)
            kept = student._replace(provenance=plain.provenance._replace(teacher=labeller.name))
    return kept._replace(conventions=tokenizer.learner.conventions()), comparison


def _split(corpus: IndexedCorpus, name: str) -> tuple[IndexedCorpus, IndexedCorpus, int]:
    """The sentences to learn from, those to hold out, and one in how many those are."""
    tagged = np.add.reduceat((corpus.tag_ids != UNLABELLED).astype(int), corpus.bounds[:-1])
    [useful] = np.nonzero(tagged)
    if len(useful) < MIN_GOLD_SENTENCES:
        raise CorpusError(
            f"{name}: has tags in {len(useful)} sentences. Distilling needs "
            f"{MIN_GOLD_SENTENCES}, to hold some out, and works well from about 100"
        )
    every = min(max(HELD_OUT_EVERY, int(tagged.sum()) // MAX_HELD_OUT_TOKENS), len(useful))
    held_out = useful[every // 2 :: every]
    rest = np.setdiff1d(np.arange(len(tagged)), held_out)
    return select(corpus, rest), select(corpus, held_out), every


def _student(
    labeller: Labeller, gold: IndexedCorpus, raw: Raw, plain: Parameters, trusted: list[str]
) -> Parameters:
    labelled = labeller.label_after(gold, raw.passages(), raw.tokens)
    large = raw.tokens >= MIN_STUDENT_TOKENS
    counts = np.bincount(labelled.corpus.word_ids, minlength=len(labelled.corpus.words))
    text = TrainingText.of(labelled, len(gold.bounds) - 1, counts > large)
    labeller.listener(Progress("Counting the labels"))
    parameters = estimate_hmm(text, plain)
    if large:
        trainer = train_student(text, labeller.work, labeller.listener)
        parameters = with_student(parameters, trainer.quantized())
    else:
        labeller.listener(Progress("Training the student"))
        parameters = with_network(parameters, text.labelled.corpus)
    if gold.layers:
        labeller.listener(Progress("Training the layers"))
    return parameters._replace(layers=estimate_layers(text, trusted, plain.dictionary))


def _refined(plain: Parameters, raw: Raw) -> Parameters:
    sentences = chain.from_iterable(map(sentences_of, raw.passages()))
    return refine(plain, sentences)


def _scores(parameters: Parameters, gold: IndexedCorpus) -> dict[str, float]:
    model = Engine(parameters)
    batch = Batch(take(Spans.of(gold.words), gold.word_ids), gold.bounds.astype(np.int32))
    tagging = model.tag_batch(batch, Request(layers=model.layers))
    layers = {name: values.strings() for name, values in tagging.layers.items()}
    return _compare(gold, {TAG: [tagging.names[tag] for tag in tagging.tags], **layers})


def _accuracies(gold: IndexedCorpus, answers: IndexedCorpus) -> dict[str, float]:
    return _compare(gold, _values(answers))


def _compare(gold: IndexedCorpus, answers: Mapping[str, list[Any]]) -> dict[str, float]:
    """The accuracy in each layer that was answered, over the words that have a gold value."""
    accuracies = {}
    for name, values in _values(gold).items():
        pairs = zip(values, answers.get(name, ()), strict=False)
        right = [value == answer for value, answer in pairs if value is not None]
        accuracies[name] = sum(right) / max(len(right), 1)
    return accuracies


def _values(corpus: IndexedCorpus) -> dict[str, list[str | None]]:
    layers = {TAG: (corpus.tags, corpus.tag_ids), **corpus.layers}
    return {
        name: [None if number == UNLABELLED else values[number] for number in ids.tolist()]
        for name, (values, ids) in layers.items()
    }
