"""The text that the bundled English models learn from: the treebank, and raw sentences."""

import gzip
import lzma
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import conllu

from tagger import Tagger, read_corpus

WORDNET = Path("/usr/share/wordnet")
# Longer ones are mostly logs and tables.
MAX_WORDS = 90


def write_gold(data: Path, path: Path) -> None:
    """The train split, in which a past tense has the person of its subject.

    The treebank gives `was` the third person in two thirds of the places where it follows `I`.
    """
    treebank = data / "ud" / "en_ewt" / "en_ewt-ud-train.conllu.gz"
    with gzip.open(treebank, "rt", encoding="utf-8") as lines:
        sentences = conllu.parse(lines.read())
    for sentence in sentences:
        words = {word["id"]: word for word in sentence}
        subjects = {w["head"]: w for w in sentence if w["deprel"] in ("nsubj", "nsubj:pass")}
        for word in sentence.filter(feats__Tense="Past", feats__VerbForm="Fin"):
            head = words[word["head"]] if word["deprel"] in ("aux", "aux:pass", "cop") else word
            shares = head["deprel"] == "conj" and head["id"] not in subjects
            subject = subjects.get(head["head"] if shares else head["id"], {}).get("feats") or {}
            if subject.get("Case") == "Nom" and "Person" in subject and "Person" in word["feats"]:
                word["feats"]["Person"] = subject["Person"]
    path.write_text("".join(each.serialize() for each in sentences), encoding="utf-8")


def sources(data: Path) -> Iterator[str]:
    for path in sorted((data / "raw-english").glob("*.txt.xz")):
        yield lzma.decompress(path.read_bytes()).decode()
    yield "\n\n".join(wordnet_examples())


def wordnet_examples() -> Iterator[str]:
    """They show rare senses of common words. Two in three are given a capital and a stop."""
    entries = "".join(path.read_text() for path in sorted(WORDNET.glob("data.*")))
    for number, example in enumerate(re.findall(r'[;:] "(\w[^"\n]* [^"\n]*)"', entries)):
        stop = "." if example[-1].isalnum() else ""
        yield example[0].upper() + example[1:] + stop if number % 3 else example


def write_sentences(data: Path, splitter: Tagger, folder: Path) -> None:
    """Write `sentences.txt`, shuffled, and in `shared-words.txt` the words of several sources.

    No sentence stands twice, or in any split of the treebank.
    """
    treebank = read_corpus(*sorted((data / "ud" / "en_ewt").iterdir()))
    seen = {"".join(word for word, _ in sentence).lower() for sentence in treebank}
    kept: list[str] = []
    spread: Counter[str] = Counter()
    for text in sources(data):
        sentences = [[token.text for token in tokens] for tokens in splitter.tag_text(text)]
        spread.update({word for words in sentences for word in words})
        for words in sentences:
            key = "".join(words).lower()
            if key not in seen and len(words) <= MAX_WORDS:
                seen.add(key)
                kept.append(" ".join(words) + "\n")
    random.Random(1).shuffle(kept)
    shared = sorted(word for word, count in spread.items() if count > 1)
    (folder / "shared-words.txt").write_text("\n".join(shared), encoding="utf-8")
    (folder / "sentences.txt").write_text("".join(kept), encoding="utf-8")
