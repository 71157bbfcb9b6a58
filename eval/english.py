"""Score the bundled English models: accuracy, confidences, other genres and NLTK's tokens."""

import argparse
import os
from collections.abc import Iterator
from itertools import chain

import numpy as np
from raw_text import as_conllu, raw_text, read_gold, score
from tasks import DATA, corpus, print_row

from tagger import Tagger, evaluate, pos_tag_sents, read_corpus
from tagger.corpus.sentences import batches_of
from tagger.decoding.tagging import Request


def accuracies(split: str) -> Iterator[tuple[str, float]]:
    report = evaluate(Tagger.load(), corpus("en_ewt", split))
    yield "`en`, UPOS", report.accuracy
    yield from ((f"`en`, {name}", accuracy) for name, accuracy in report.layers.items())
    yield (
        "`en --preset fast`, UPOS",
        evaluate(Tagger.load(preset="fast"), corpus("en_ewt", split)).accuracy,
    )
    for name, preset in {"`en-penn`": None, "`en-penn --preset fast`": "fast"}.items():
        penn = Tagger.load("en-penn", preset=preset)
        yield f"{name}, XPOS", evaluate(penn, corpus("en_ewt-xpos", split)).accuracy


def from_raw_text(split: str) -> Iterator[tuple[str, float]]:
    english, gold = Tagger.load(), read_gold(DATA / "ud" / "en_ewt", split)
    batch = english.tokenizer.tokenize(raw_text(gold).encode())
    tags = [english.tags[tag] for tag in english.tag_batch(batch).tags]
    scores = score(gold, as_conllu(batch, tags))
    for name in "Words", "Sentences", "UPOS":
        yield f"`en` from raw text, {name} F1", scores[name].f1


def confidences(split: str) -> Iterator[tuple[str, float]]:
    english, sentences = Tagger.load(), list(corpus("en_ewt", split))
    taggings = [
        english.tag_batch(batch, Request(confidence=True)) for batch in batches_of(sentences)
    ]
    confidence = np.concatenate([tagging.confidence for tagging in taggings])
    tags = np.array(english.tags)[np.concatenate([tagging.tags for tagging in taggings])]
    wrong = tags != [tag for sentence in sentences for _, tag in sentence]
    yield "words at confidence 0.999 or more", np.mean(confidence >= 0.999)
    yield "of those, wrong", wrong[confidence >= 0.999].mean()
    least = np.argsort(confidence, kind="stable")[: len(wrong) // 10]
    yield "errors in the least confident tenth", wrong[least].sum() / wrong.sum()


def newswire() -> Iterator[tuple[str, float]]:
    """NLTK's sample of the Penn Treebank, which has another genre and other tokens."""
    os.environ["NLTK_DATA"] = str(DATA / "nltk_data")
    gold = list(read_corpus("nltk:treebank"))
    tagged = pos_tag_sents([[word for word, _ in sentence] for sentence in gold])
    pairs = zip(chain(*gold), chain(*tagged), strict=True)
    marks = [(word, tag == found) for (word, tag), (_, found) in pairs]
    yield "`pos_tag` on `nltk:treebank`", np.mean([right for _, right in marks])
    hyphenated = [right for word, right in marks if "-" in word.strip("-") and word.islower()]
    yield "its lower-case hyphenated words", np.mean(hyphenated)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    split = parser.parse_args().split
    rows = [accuracies(split), from_raw_text(split), confidences(split)]
    print_row("score", "%", header=True)
    for name, share in chain(*rows, newswire() if split == "test" else ()):
        print_row(name, f"{100 * share:.2f}")


if __name__ == "__main__":
    main()
