"""Agreement with udtools, the scorer of Universal Dependencies."""

import io
import random
from itertools import pairwise

import pytest
from udtools import udeval

from tagger import Tagger, TaggerError, evaluate, read_corpus
from tagger.corpus.batch import Multiword
from tagger.corpus.sentences import Sentence, sentences_of
from tagger.evaluation.alignment import split_afresh
from tagger.evaluation.inputs import TaggedText


def as_trees(sentences):
    """The official scorer wants a tree, so every word hangs from the first."""
    lines = []
    for sentence in sentences:
        ranges = {token.first: token for token in getattr(sentence, "multiwords", ())}
        for at, (word, tag) in enumerate(sentence):
            if at in ranges:
                lines.append(f"{at + 1}-{ranges[at].stop}\t{ranges[at].form}" + "\t_" * 8)
            lines.append(f"{at + 1}\t{word}\t_\t{tag}\t_\t_\t{min(at, 1)}\tdep\t_\t_")
        lines.append("")
    return udeval.load_conllu(io.StringIO("\n".join(lines) + "\n"), "test", {})


def assert_agreement(report, gold, tagged):
    official = udeval.evaluate(as_trees(gold), as_trees(tagged))
    levels = {"sentences": "Sentences", "tokens": "Tokens", "words": "Words", "tags": "UPOS"}
    for level, name in levels.items():
        ours, theirs = getattr(report.raw, level), official[name]
        assert (ours.gold, ours.predicted, ours.correct, ours.f1) == (
            theirs.gold_total,
            theirs.system_total,
            theirs.correct,
            pytest.approx(theirs.f1),
        ), level
    assert report.accuracy == official["UPOS"].recall
    assert sum(score.predicted for score in report.tags.values()) == report.raw.words.predicted


def test_gold_tokens(model, gold):
    tagged = model.tag_sents([[word for word, _ in sentence] for sentence in gold])
    for sentence, original in zip(tagged := list(map(Sentence, tagged)), gold, strict=True):
        sentence.multiwords = original.multiwords
    expected = udeval.evaluate(as_trees(gold), as_trees(tagged))["UPOS"].f1
    assert evaluate(model, gold).accuracy == evaluate(tagged, gold).accuracy == expected < 1


def split_at_random(text, rng):
    sentences = [Sentence()]
    cuts = [0, *(at for at in range(1, len(text)) if rng.random() < 0.5), len(text)]
    for start, end in pairwise(cuts):
        if sentences[-1] and rng.random() < 0.2:
            sentences.append(Sentence())
        sentence, words = sentences[-1], [text[start:end]]
        if rng.random() < 0.15:
            words = rng.choices(["A", "b", "ab", "x"], k=2)
            token = Multiword(len(sentence), len(sentence) + 2, text[start:end])
            sentence.multiwords = [*sentence.multiwords, token]
        sentence += [(word, rng.choice("XY")) for word in words]
        sentence.joined = bytes(len(sentence))
    return sentences


@pytest.mark.parametrize("seed", range(30))
def test_random_splittings(seed):
    rng = random.Random(seed)
    text = "".join(rng.choices("abé", k=200))
    gold, tagged = split_at_random(text, rng), split_at_random(text, rng)
    assert_agreement(evaluate(tagged, gold, raw=True), gold, tagged)


@pytest.mark.parametrize("name", ["en_ewt", "fr_sequoia", "vi_vtb"])
def test_a_model_on_raw_text(name, treebank, english):
    model = english if name == "en_ewt" else Tagger.train(read_corpus(treebank(name, "train")))
    gold = read_corpus(treebank(name, "dev"))
    split = split_afresh(TaggedText.read(gold.batches(), name, keep=True), model.tokenizer)
    sentences = sentences_of(split.originals[0])
    for sentence in sentences:
        sentence[:] = model.tag([word for word, _ in sentence])
    report = evaluate(model, gold, raw=True)
    assert_agreement(report, gold, sentences)
    assert report.raw == evaluate(sentences, gold, raw=True).raw
    assert 0.7 < report.raw.words.f1 < 1


def test_raw_text_keeps_its_spacing_and_paragraphs(english, tmp_path):
    def row(number, word, misc="_"):
        return f"{number}\t{word}\t_\tX\t_\t_\t_\t_\t_\t{misc}\n"

    first, second = row(1, "the") + row(2, "dog", "SpaceAfter=No") + row(3, "s"), row(1, "and")
    for mark, sentences in ("", 1), ("# newpar\n", 2):
        (tmp_path / "gold.conllu").write_text(f"{first}\n{mark}{second}\n")
        raw = evaluate(english, read_corpus(tmp_path / "gold.conllu"), raw=True).raw
        assert (raw.sentences.predicted, raw.words.predicted, raw.words.correct) == (
            sentences,
            3,
            2,
        )


def test_different_texts_are_refused():
    gold = [[("a", "X")], [("dog", "X")]]
    with pytest.raises(TaggerError, match=r"sentence 1 has 'adig' where .*sentence 2 has 'dog'"):
        evaluate([[("adig", "X")]], gold, raw=True)
    with pytest.raises(TaggerError, match="has ended where"):
        evaluate([[("ad", "X")]], gold, raw=True)
