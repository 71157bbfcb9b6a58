"""Save one small model of each kind, and its answers, when a new file format is released.

Run it from the checkout. It refuses to replace a format's folder: those files never change.
"""

import json
from pathlib import Path

from tagger import Tagger, read_corpus
from tagger.hmm import HMM
from tagger.storage.model_file import FORMAT_VERSION

TEXT = "Dr. Lee's neighbours can't re-open the café. THE FERRY leaves unwuggably at 7:45!"


def answers(path):
    """What a model file says of some text, as plain data."""
    if path.suffix == ".hmm":
        hmm = HMM.load(path)
        return [[hmm.viterbi("abba").states, hmm.log_likelihood("abba")]]
    tagger = Tagger.load(path)
    tokens = [token for sentence in tagger.tag_text(TEXT, confidence=True) for token in sentence]
    score = tagger.score([token.text for token in tokens])
    return [*([token.text, token.tag, token.confidence] for token in tokens), [score]]


def models():
    sentences = list(read_corpus("corpora/sample-train.conllu"))
    fast, raw = Tagger.train(sentences[:60]), read_corpus("corpora/sample.txt")
    gappy = [[(word, None if i % 3 else tag) for i, (word, tag) in enumerate(s)] for s in sentences]
    return {
        "fast.tagger": fast.with_lexicon({"café": ["NOUN", "ADJ"]}),
        "first-order.tagger": Tagger.train(sentences[:60], order=1),
        "accurate.tagger": Tagger.train(sentences[:60], preset="accurate"),
        "refined.tagger": fast.refine(raw),
        "partly-labelled.tagger": Tagger.train(gappy),
        "dictionary.tagger": Tagger.induce(raw, lexicon=dict(p for s in sentences for p in s)),
        "induced.tagger": Tagger.induce(raw, states=4),
        "general.hmm": HMM.random(["x", "y", "z"], ["a", "b"], end=True),
    }


if __name__ == "__main__":
    folder = Path(__file__).parent / f"format-{FORMAT_VERSION}"
    folder.mkdir()
    for name, model in models().items():
        model.save(folder / name)
    recorded = {path.name: answers(path) for path in sorted(folder.iterdir())}
    (folder / "answers.json").write_text(json.dumps(recorded) + "\n")
