"""Telling running text that cannot be split, because its script puts no spaces between words."""

import re

from tagger.errors import CorpusError

SAMPLE_BYTES = 6_000
# Characters, and the mean length of a run of them that shows the words not to be spaced out.
UNSPACED = {
    "Chinese or Japanese": ("\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af", 5),
    "Thai or Lao": ("\u0e00-\u0eff", 10),
    "Tibetan": ("\u0f00-\u0fff", 15),
    "Burmese": ("\u1000-\u109f", 15),
    "Khmer": ("\u1780-\u17ff", 12),
}


def check_spaces(text: bytes, source: str) -> None:
    """Refuse a text that opens mostly in such a script, unless its words have been spaced out."""
    if (sample := text[:SAMPLE_BYTES]).isascii():
        return
    decoded = sample.decode(errors="ignore")
    if max(decoded, default="") < "\u0e00":
        return
    letters = sum(map(str.isalpha, decoded))
    for name, (characters, run_length) in UNSPACED.items():
        script = re.compile(f"[{characters}]")
        if 2 * len(script.findall(decoded)) > letters:
            runs = [len(run) for run in decoded.split() if script.search(run)]
            if sum(runs) >= run_length * len(runs):
                raise CorpusError(
                    f"{source}: this is {name} text, with no spaces between its words, and it "
                    "cannot be split here; run a word segmenter on it first, then pass "
                    "--from tokens, or give the words to `tag_sents`"
                )
