"""Make a language's model from its treebank, and keep it under the language's code."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory, TemporaryFile

from tagger.decoding.engine import Engine
from tagger.files import check_writable, writing
from tagger.formats.reader import Corpus, read_corpus
from tagger.languages.dictionaries import language_of
from tagger.languages.named_models import home, path_of
from tagger.languages.treebanks import Treebank
from tagger.model.model import Parameters
from tagger.parallel import THIS_THREAD, Workers
from tagger.reports.report import Report, evaluate
from tagger.storage import model_file
from tagger.training.supervised import train


@contextmanager
def download_folder(treebank: Treebank) -> Iterator[str]:
    """A passing folder to fetch into. It checks first that the model can be made and kept."""
    language_of(treebank.code)
    with writing(f"{home()} (the folder of models, which TAGGER_HOME sets)"):
        os.makedirs(home(), exist_ok=True)
        TemporaryFile(dir=home()).close()
    check_writable(path_of(treebank.code))
    with writing("the temporary folder"):
        temporary = TemporaryDirectory(prefix="tagger-")
    with temporary as folder:
        yield folder


def install(
    treebank: Treebank, folder: str, workers: Workers = THIS_THREAD
) -> tuple[Parameters, Report]:
    """Train on the train splits in `folder`, save the model, and score it on the main test split.

    The model appears in one step at the very end, so runs that overlap or fail do no harm.
    """

    def split(each: Treebank, name: str) -> Corpus:
        paths = (os.path.join(folder, file) for file in each.split(name))
        return read_corpus(*paths, format="conllu", column="upos")

    trained = train(
        split(treebank, "train"),
        preset="accurate",
        language=language_of(treebank.code),
        companions=[split(companion, "train") for companion in treebank.companions],
        workers=workers,
    )
    corpora = [each.source for each in (treebank, *treebank.companions)]
    sources = (*corpora, *trained.provenance.sources)
    provenance = trained.provenance._replace(licence=treebank.licence, sources=sources)
    trained = trained._replace(provenance=provenance)
    report = evaluate(Engine(trained), split(treebank, "test"))
    model_file.save(trained, path_of(treebank.code))
    return trained, report
