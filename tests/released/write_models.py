"""Save one small model of each kind, and its answers, when a new file format is released.

Run it from the checkout. It adds the kinds that the format's folder lacks, and the answers that
any folder lacks, and changes nothing that is there.
"""

import gzip
import json
from pathlib import Path

import numpy as np

from tagger import Tagger, read_corpus
from tagger.hmm import HMM
from tagger.model.model import Provenance, Source
from tagger.storage.model_file import FORMAT_VERSION

HERE = Path(__file__).parent
TEXT = "Dr. Lee's neighbours can't re-open the café. THE FERRY leaves unwuggably at 7:45!"


def answers(path):
    """What a model file says of some text, as plain data."""
    if path.suffix == ".hmm":
        hmm = HMM.load(path)
        return [[hmm.viterbi("abba").states, hmm.log_likelihood("abba")]]
    tagger = Tagger.load(path)
    tokens = [token for sentence in tagger.tag_text(TEXT, confidence=True) for token in sentence]
    score = tagger.score([token.text for token in tokens])
    rows = [[token.text, token.tag, token.confidence] for token in tokens]
    for token in tagger.annotate([token.text for token in tokens]) if tagger.layers else ():
        rows.append([token.lemma, token.xpos, token.feats, 0])
    return [*rows, [score]]


def passage_answers(path, sentences=None):
    """How a model splits passages.txt, and all that it says of the words of `sentences`."""
    tagger = Tagger.load(path)
    split = tagger.tag_text((HERE / "passages.txt").read_text(encoding="utf-8"))
    words = [[token.text for token in sentence] for sentence in split]
    tokens = [t for each in sentences or words for t in tagger.annotate(each, confidence=True)]
    return {
        "sentences": words,
        "labels": [[t.text, t.tag, t.lemma, t.xpos, t.feats] for t in tokens],
        "confidences": [round(t.confidence, 4) for t in tokens],
    }


def distilled(sentences):
    """A model with a student. Gold stands in for a teacher's labels; writing it needs PyTorch."""
    from tagger.training.distill import assembly, distillation, labelling, student_training

    corpus, plain = distillation.read_gold(sentences, None)
    labelled = labelling.Labeller("", corpus, None, print).label_after(corpus, [], 0)
    text = assembly.TrainingText.of(labelled, 30, np.ones(len(corpus.words), bool))
    student = student_training.train_student(text, None, lambda _: None).quantized()
    hmm = assembly.estimate_hmm(text, plain)._replace(layers=plain.layers)
    return Tagger(assembly.with_student(hmm, student))


def models():
    sentences = list(read_corpus("corpora/sample-train.conllu"))
    fast, raw = Tagger.train(sentences[:60]), read_corpus("corpora/sample.txt")
    gappy = [[(word, None if i % 3 else tag) for i, (word, tag) in enumerate(s)] for s in sentences]
    accurate = Tagger.train(sentences[:20], preset="accurate").model.parameters
    provenance = Provenance("en", "MIT", (Source("corpora/sample-train.conllu"),))
    scripts = read_corpus(HERE / "scripts.conllu")
    return {
        "scripts-fast.tagger": Tagger.train(scripts),
        "scripts-accurate.tagger": Tagger.train(scripts, preset="accurate"),
        "scripts-distilled.tagger": distilled(scripts),
        "fast.tagger": fast.with_lexicon({"café": ["NOUN", "ADJ"]}),
        "first-order.tagger": Tagger.train(sentences[:60], order=1),
        "accurate.tagger": Tagger(accurate._replace(provenance=provenance)),
        "word-list.tagger": Tagger.train(sentences[:20], lexicon={"leaves": ["NOUN", "VERB"]}),
        "layered.tagger": Tagger.train(read_corpus("tests/released/layered.conllu")),
        "refined.tagger": fast.refine(raw),
        "partly-labelled.tagger": Tagger.train(gappy),
        "dictionary.tagger": Tagger.induce(raw, lexicon=dict(p for s in sentences for p in s)),
        "induced.tagger": Tagger.induce(raw, states=4),
        "distilled.tagger": distilled(sentences[:60]),
        "general.hmm": HMM.random(["x", "y", "z"], ["a", "b"], end=True),
    }


if __name__ == "__main__":
    folder = HERE / f"format-{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    record = folder / "answers.json"
    recorded = json.loads(record.read_text()) if record.exists() else {}
    for name, model in models().items():
        if name not in recorded:
            model.save(folder / name)
            recorded[name] = answers(folder / name)
    record.write_text(json.dumps(recorded) + "\n")
    for path in HERE.glob("format-*/*.tagger"):
        if not (pinned := path.with_suffix(".json.gz")).exists():
            pinned.write_bytes(gzip.compress(json.dumps(passage_answers(path)).encode(), mtime=0))
