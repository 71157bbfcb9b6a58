import random
from itertools import pairwise

import numpy as np
import pytest

from tagger.corpus.batch import UNLABELLED, IndexedCorpus, Multiword
from tagger.tokenizer import Tokenizer, learn_conventions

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
    return lambda lines, spacing=True, listed=(): learn_conventions(index(lines, spacing), listed)


@pytest.fixture(scope="session")
def mixed(learn):
    """Conventions of every kind at once."""
    return learn(MIXED * 5)


@pytest.fixture(scope="session")
def split():
    """The sentences of a text, each as its words with spaces between them."""

    def sentences(conventions, text):
        batch = Tokenizer(conventions).tokenize(text.encode())
        words = [word.replace(" ", "_") for word in batch.words.strings()]
        return [" ".join(words[first:stop]) for first, stop in pairwise(batch.bounds)]

    return sentences


@pytest.fixture(scope="session")
def chinese_lines():
    rng = random.Random(0)
    slots = [
        "我们 学生 老师 他 朋友 医生",
        "今天 明天 常常 也 不",
        "喜欢 访问 参观 看 了解 用",
        "北京 大学 图书馆 书 电脑 问题 3.5米 20年",
    ]

    def clause():
        return "~".join(rng.choice(slot.split()) for slot in slots)

    return [f"{clause()}~，~{clause()}~。" for _ in range(150)]


@pytest.fixture(scope="session")
def chinese(learn, chinese_lines):
    """Conventions for a script without spaces."""
    return learn(chinese_lines)


@pytest.fixture(scope="session")
def spanish(learn):
    """Made-up verbs that gain an accent when they take clitics."""
    rng = random.Random(0)

    def stem():
        return "".join(rng.choice("bdfgjkprtvz") + rng.choice("aiou") for _ in range(2)) + "r"

    def verb():
        clitics, root = rng.choice(["me", "lo", "se", "me+lo", "se+lo"]), stem()
        return f"{root}ándo{clitics.replace('+', '')}={root}ando+{clitics}"

    return learn([f"El {stem()}o sigue {verb()} y {stem()}ando~." for _ in range(200)])
