import pytest

from tagger import Tagger, read_corpus


@pytest.fixture(scope="session")
def train(corpora):
    return list(read_corpus(corpora / "sample-train.conllu"))


@pytest.fixture(scope="session")
def gold(corpora):
    return list(read_corpus(corpora / "sample-test.conllu"))


@pytest.fixture(scope="session")
def model(train):
    return Tagger.train(train)
