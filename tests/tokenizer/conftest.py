import numpy as np
import pytest

from tagger.corpus.batch import Multiword
from tagger.corpus.indexed import UNLABELLED, IndexedCorpus
from tagger.tokenizer import learn_conventions

# In these sentences ~ joins two words, _ is a space in a word, and du=de+le is a multiword token.
MIXED = [
    "I can't=ca+n't see Prof. Kim's=Kim+'s well~-~known e-mail~.",
    "We don't=do+n't know a long~-~term plan~, Gen. Kim~.",
    "They cannot=can+not pay 20_000 for a high~-~end e-mail~.",
    "A small~-~scale trial of first~-~class wine~-~growing by world~-~famous firms~.",
    "Il parle du=de+le chat à=a+a noite~.",
    "Il mange des pommes et parle des=de+les chats~.",
    "Ele lavou-se=lavou+se com học_sinh e l'~eau~.",
]


def index(lines, spacing=True):
    words, joined, multiwords, bounds = [], [], [], [0]
    for line in lines:
        for chunk in line.split():
            for token in chunk.replace("_", " ").split("~"):
                form, _, parts = token.partition("=")
                inner = parts.split("+") if parts else [form]
                if parts:
                    multiwords.append(Multiword(len(words), len(words) + len(inner), form))
                words += inner
                joined += [False] * (len(inner) - 1) + [True]
            joined[-1] = False
        bounds.append(len(words))
    numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
    return IndexedCorpus(
        list(numbers),
        [],
        np.array([numbers[word] for word in words], np.int32),
        np.full(len(words), UNLABELLED, np.int32),
        np.array(bounds),
        np.array(joined, bool) if spacing else None,
        multiwords,
    )


@pytest.fixture(scope="session")
def learn():
    """Conventions from sentences in the notation above."""
    return lambda lines, spacing=True: learn_conventions(index(lines, spacing))


@pytest.fixture(scope="session")
def mixed(learn):
    """Conventions of every kind at once."""
    return learn(MIXED * 5)
