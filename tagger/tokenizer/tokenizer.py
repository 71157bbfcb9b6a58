"""Raw text to sentences and words."""

import re

from tagger.corpus.batch import Batch
from tagger.errors import CorpusError, TaggerError
from tagger.limits import MAX_TEXT_BYTES
from tagger.tokenizer.boundary_classifier import BoundaryClassifier
from tagger.tokenizer.conventions import Conventions
from tagger.tokenizer.multiwords import Multiwords
from tagger.tokenizer.sentence_ends import cut
from tagger.tokenizer.splitting import Splitting

SAMPLE_BYTES = 6_000
# Characters, and the mean length of a run of them that shows the words not to be spaced out.
UNSPACED = {
    "Chinese or Japanese": ("\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af", 5),
    "Thai or Lao": ("\u0e00-\u0eff", 10),
    "Tibetan": ("\u0f00-\u0fff", 15),
    "Burmese": ("\u1000-\u109f", 15),
    "Khmer": ("\u1780-\u17ff", 12),
}


class Tokenizer:
    """Splits UTF-8 text the way a corpus did. It never changes, so threads may share it."""

    def __init__(self, conventions: Conventions) -> None:
        self.conventions = conventions
        self._classifier = BoundaryClassifier(conventions)
        self._rules = Multiwords(conventions)
        # Whether some words are not written out, like the de and le of du.
        self.respells = bool(self._rules.spellings)

    def __reduce__(self) -> tuple[type["Tokenizer"], tuple[Conventions]]:
        return Tokenizer, (self.conventions,)

    def check(self, text: bytes, source: str) -> None:
        """Refuse a text that opens mostly in a script without spaces, if it is not spaced out."""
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
                        f"{source}: this is {name} text, with no spaces between its words, and "
                        "this model cannot split it. Use one that was trained on such text (see "
                        "`tagger download`), or run a word segmenter and pass --from tokens"
                    )

    def tokenize(self, data: bytes, offset: int = 0) -> Batch:
        """The sentences of a text that begins at character `offset` of its stream.

        `words.data` begins with `data`. A word that is not written out, like the de of du, lies
        behind that and has the offsets of its whole token.
        """
        splitting = Splitting(
            _checked(data), offset, self.conventions, self._rules, self._classifier
        )
        splitting.run()
        return splitting.batch()

    def cut(self, data: bytes) -> int:
        """The last place where an unfinished stream can be cut with no effect on its tokens, or 0.

        `data` must begin where the stream does, or at an earlier cut.
        """
        return cut(_checked(data), self._classifier)


def _checked(data: bytes) -> bytes:
    if len(data) > MAX_TEXT_BYTES:
        raise TaggerError(
            f"a text of {len(data):,} bytes is over the limit of {MAX_TEXT_BYTES:,} for one call; "
            "pass it in parts, or tag it as a file"
        )
    return bytes(data)
