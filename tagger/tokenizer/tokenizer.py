"""Raw text to sentences and words."""

from tagger.corpus.batch import Batch
from tagger.errors import TaggerError
from tagger.limits import MAX_TEXT_BYTES
from tagger.tokenizer.boundary_classifier import BoundaryClassifier
from tagger.tokenizer.conventions import Conventions
from tagger.tokenizer.multiwords import Multiwords
from tagger.tokenizer.sentence_ends import cut
from tagger.tokenizer.splitting import Splitting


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
