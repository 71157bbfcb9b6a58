"""Make a language's model from its treebank, and keep it under the language's code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory, TemporaryFile

from tagger.decoding.engine import Engine
from tagger.files import check_writable, writing
from tagger.formats.reader import Corpus, read_corpus
from tagger.languages.downloads import OnProgress, fetch
from tagger.languages.named_models import home, path_of
from tagger.languages.treebanks import Treebank
from tagger.parallel import THIS_THREAD, Workers
from tagger.reports.report import Report, evaluate
from tagger.storage import model_file
from tagger.training.supervised import train


@contextmanager
def downloaded(treebank: Treebank, on_progress: OnProgress) -> Iterator[str]:
    """A passing folder of the treebank's files. It checks first that the model can be kept."""
    with writing(f"{home()} (the folder of models, which TAGGER_HOME sets)"):
        os.makedirs(home(), exist_ok=True)
        TemporaryFile(dir=home()).close()
    check_writable(path_of(treebank.code))
    with writing("the temporary folder"):
        temporary = TemporaryDirectory(prefix="tagger-")
    with temporary as folder:
        fetch(treebank, folder, on_progress)
        yield folder


def install(treebank: Treebank, folder: str, workers: Workers = THIS_THREAD) -> Report:
    """Train on the train split in `folder`, save the model, and return its test scores.

    The model appears in one step at the very end, so runs that overlap or fail do no harm.
    """

    def split(name: str) -> Corpus:
        paths = (os.path.join(folder, file) for file in treebank.split(name))
        return read_corpus(*paths, format="conllu", column="upos")

    trained = train(split("train"), preset="accurate", workers=workers)
    trained = trained._replace(provenance=treebank.provenance)
    report = evaluate(Engine(trained), split("test"))
    model_file.save(trained, path_of(treebank.code))
    return report
