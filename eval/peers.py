"""The taggers that we compare with. Each function trains one, and returns its way to tag."""

import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import pycrfsuite
from nltk.tag import PerceptronTagger, TnT
from rustling.hmm import HiddenMarkovModel
from tasks import Tagged, words_of

# Each gives its own kind of result, so that timing it includes no conversion.
TagSents = Callable[[list[list[str]]], list]


def nltk_tnt(train: Tagged) -> TagSents:
    model = TnT(C=True)
    model.train(train)
    return model.tag_sents


def nltk_perceptron(train: Tagged) -> TagSents:
    random.seed(0)
    model = PerceptronTagger(load=False)
    model.train(train, nr_iter=5)
    return model.tag_sents


def rustling_hmm(train: Tagged) -> TagSents:
    """Its results are indices into the sorted tags."""
    tags = [[tag for _, tag in sentence] for sentence in train]
    model = HiddenMarkovModel(n_states=len(set().union(*tags)), gamma=0.01)
    model.fit(words_of(train), tags)
    return model.predict


def crfsuite(train: Tagged) -> TagSents:
    trainer = pycrfsuite.Trainer("lbfgs", {"c1": 0.1, "c2": 0.01, "max_iterations": 100}, False)
    for words, sentence in zip(words_of(train), train, strict=True):
        trainer.append(_crf_features(words), [tag for _, tag in sentence])
    model = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "model"))
        trainer.train(path)
        model.open(path)
    return lambda sentences: [model.tag(_crf_features(words)) for words in sentences]


def spacy_small(_: Tagged) -> TagSents:
    """It comes trained, on other text with other conventions. Only what tagging needs is run."""
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger", "attribute_ruler"])
    return lambda sentences: [
        [token.pos_ for token in doc] for doc in nlp.pipe(Doc(nlp.vocab, s) for s in sentences)
    ]


def _crf_features(words: list[str]) -> list[list[str]]:
    """The word, its affixes and shape, and its neighbours within two places."""
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    return [
        [
            "bias",
            f"word={word}",
            f"shape={word.istitle()}{word.isupper()}{word.isdigit()}{'-' in word}",
            *(f"suffix{size}={lower[i + 2][-size:]}" for size in (1, 2, 3, 4)),
            *(f"prefix{size}={lower[i + 2][:size]}" for size in (1, 2, 3)),
            *(f"word{shift}={lower[i + 2 + shift]}" for shift in (-2, -1, 0, 1, 2)),
            *(f"ending{shift}={lower[i + 2 + shift][-3:]}" for shift in (-1, 1)),
        ]
        for i, word in enumerate(words)
    ]


PEERS = {
    "rustling HMM": rustling_hmm,
    "NLTK TnT": nltk_tnt,
    "NLTK perceptron": nltk_perceptron,
    "CRFsuite": crfsuite,
}


def accuracy(tag_sents: TagSents, train: Tagged, test: Tagged) -> float:
    """The share of tokens that are right, whichever kind of result the tagger gives."""
    names = sorted({tag for sentence in train for _, tag in sentence})
    results = [result for sentence in tag_sents(words_of(test)) for result in sentence]
    tags = [names[r] if isinstance(r, int) else r if isinstance(r, str) else r[1] for r in results]
    gold = [tag for sentence in test for _, tag in sentence]
    return sum(a == b for a, b in zip(tags, gold, strict=True)) / len(gold)
