"""The raw text that the bundled English models learn from, as one list of sentences."""

import lzma
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tagger import Tagger, Token, read_corpus

WORDNET = Path("/usr/share/wordnet")
# Longer ones are mostly logs and tables.
MAX_WORDS = 90
# Each source first gives this many words at random, and then its most doubtful sentences.
RANDOM_WORDS = 30_000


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


def write_sentences(data: Path, folder: Path) -> None:
    """Write `sentences.txt`, best first, and in `shared-words.txt` the words of several sources."""
    treebank = data / "ud" / "en_ewt"
    bundled = Tagger.load()
    seen = {
        "".join(word for word, _ in sentence).lower()
        for sentence in read_corpus(*sorted(treebank.iterdir()))
    }
    turns: list[tuple[float, str]] = []
    spread: Counter[str] = Counter()
    for text in sources(data):
        sentences = bundled.tag_text(text, confidence=True)
        counts = Counter(token.text for tokens in sentences for token in tokens)
        spread.update(counts.keys())
        random.Random(1).shuffle(sentences)
        doubts = {}
        for tokens in sentences:
            words = [token.text for token in tokens]
            key = "".join(words).lower()
            if key not in seen and len(words) <= MAX_WORDS:
                seen.add(key)
                doubts[" ".join(words)] = doubt(tokens, counts)
        turns += take_turns(doubts)
    shared = sorted(word for word, count in spread.items() if count > 1)
    (folder / "shared-words.txt").write_text("\n".join(shared), encoding="utf-8")
    lines = (f"{sentence}\n" for _, sentence in sorted(turns))
    (folder / "sentences.txt").write_text("".join(lines), encoding="utf-8")


def doubt(tokens: list[Token], counts: Counter[str]) -> float:
    """The errors that the bundled model expects to make, for each piece that the teacher must read.

    A new word teaches less if its source repeats it, and little unless it is made of letters.
    """
    errors = 0.0
    for word, _, _, _, guessed, confidence, *_ in tokens:
        if not guessed:
            errors += 1 - confidence
        elif word.isalpha():
            errors += (1.05 - confidence) * min(0.8, 4 / counts[word])
    return errors / (8 + sum(1 + len(token.text) // 8 + token.guessed for token in tokens))


def take_turns(doubts: dict[str, float]) -> Iterator[tuple[float, str]]:
    """Each sentence of a source, and when its turn comes. A larger source has more turns."""
    taken, rest = 0.0, []
    for sentence in doubts:
        if taken < RANDOM_WORDS:
            yield taken, sentence
            taken += sentence.count(" ") + 1
        else:
            rest.append(sentence)
    for sentence in sorted(rest, key=doubts.__getitem__, reverse=True):
        yield taken, sentence
        taken += (sentence.count(" ") + 1) / len(doubts) ** 0.25
