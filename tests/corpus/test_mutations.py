"""Damaged files give a result or our own error."""

import gzip
import io
import random
import zipfile

import pytest

from tagger.corpus.lexicon import read_lexicon
from tagger.errors import CorpusError
from tagger.formats.reader import read_corpus
from tagger.formats.registry import FORMATS

READABLE = list(FORMATS)
WRITABLE = ["text", "tokens", "slash", "conllu", "jsonl", "csv", "tsv", "vrt", "vertical"]
ROUNDS = 150
INSERTS = [bytes([byte]) for byte in b'\t\n\r /_-.#<>&|"\\{[019\0\xff']
INSERTS += [b"\n\n", b"\xc2\xa0", b"\xef\xbb\xbf", b"1-9", b"99999999999", b"</s>", b"&#0;"]


def mutate(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        at, size = rng.randint(0, len(data)), rng.choice([0, 0, 1, 1, 5, 40, 10_000])
        data[at : at + size] = rng.choice([b"", data[:size], *rng.choices(INSERTS, k=4)])
    return bytes(data)


def zipped(data):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a"), data)
    return stream.getvalue()


@pytest.mark.parametrize("name", ["a.conllu", "a.vrt", "a.slash", "a.jsonl", "a", "a.gz", "a.zip"])
def test_mutated_corpora(samples, convert, save, name):
    slash = (samples / "sample.slash").read_bytes()
    original = {
        "a.conllu": b"\n\n".join((samples / "sample-test.conllu").read_bytes().split(b"\n\n")[:4]),
        "a.vrt": (samples / "sample.vrt").read_bytes(),
        "a.jsonl": convert(samples / "sample.vrt", to="jsonl").encode(),
        "a.gz": gzip.compress(slash, mtime=0),
        "a.zip": zipped(slash),
    }.get(name, slash)
    rng = random.Random(name)
    refused = 0
    for _ in range(ROUNDS):
        path = save(mutate(original, rng), name)
        format = rng.choice([None] * 12 + READABLE)
        try:
            column, tagset = rng.choice([None, "upos+feats", 3]), rng.choice([None, "universal"])
            sentences = list(read_corpus(path, format=format, column=column, tagset=tagset))
            to = rng.choice(WRITABLE)
            confident = to in ("vertical", "conllu", "jsonl") and rng.random() < 0.5
            output = convert(path, format=format, to=to, confident=confident)
        except CorpusError as error:
            assert name in str(error)
            refused += 1
        else:
            if to == "jsonl":
                again = read_corpus(save(output, "output.jsonl"))
                assert list(map(len, again)) == list(map(len, sentences))
    assert refused


def test_mutated_lexicons(save):
    rng = random.Random(0)
    for _ in range(ROUNDS):
        try:
            lexicon = read_lexicon(save(mutate(b"blick\tV\tN\nNew York\tP\nrun\tV\n", rng)))
        except CorpusError as error:
            assert "corpus" in str(error)
        else:
            assert all(word and tags for word, tags in lexicon.words.items())
