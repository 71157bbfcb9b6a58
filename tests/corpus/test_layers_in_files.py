"""Lemmas, XPOS and features on their way into and out of each format."""

import json
import pickle

import conllu
import numpy as np
import pytest

from tagger import TaggerError, read_corpus
from tagger.corpus.batch import Spans, Tagging
from tagger.corpus.parsing import LAYERS
from tagger.corpus.sentences import batches_of
from tagger.formats.writer import join_pieces, render_piece

ROWS = [
    ("Dogs", "dog", "NOUN", "NNS", "Number=Plur"),
    ("barked", "bark", "VERB", "VBD", "Tense=Past"),
    ("loudly", "_", "ADV", "_", "_"),
    ("_", "_", "SYM", "NFP", "_"),
    ("today", "_", "_", "_", "_"),
]
EXPECTED = {
    "lemma": ["dog", "bark", "", "_", ""],
    "xpos": ["NNS", "VBD", "", "NFP", ""],
    "feats": ["Number=Plur", "Tense=Past", "_", "_", ""],
}
CONLLU = "".join("\t".join([str(n), *row, *"____"]) + "\n" for n, row in enumerate(ROWS, 1)) + "\n"
TABLE = "".join("\t".join(row) + "\n" for row in ROWS)
FILES = {
    "a.conllu": CONLLU,
    "a.conllup": "# global.columns = FORM LEMMA UPOS XPOS FEATS\n" + TABLE,
    "a.tsv": "word\tlemma\tpos\txpos\tfeats\n" + TABLE,
    "a.csv": "word,lemma,tag,xpos,feats\n" + TABLE.replace("\t", ","),
    "a.vrt": "<!-- #vrt positional-attributes: word lemma pos xpos feats -->\n" + TABLE,
    "a.jsonl": json.dumps(
        dict(
            zip(["tokens", "lemmas", "tags", "xpos", "feats"], zip(*ROWS, strict=True), strict=True)
        )
    ),
}


def layers_of(sentences, names=LAYERS):
    [batch] = batches_of(sentences, layers=names)
    return {name: values.strings() for name, values in batch.layers.items()}


@pytest.mark.parametrize("name", FILES)
def test_named_columns(save, name):
    corpus = read_corpus(save(FILES[name], name))
    assert layers_of(corpus) == layers_of(list(corpus)) == EXPECTED
    assert layers_of(corpus, ["xpos"]) == layers_of(list(corpus), ["xpos"])
    assert layers_of(corpus, []) == {}
    [sentence] = read_corpus(save(FILES[name], name), column="upos+feats")
    assert [tag for _, tag in sentence][1:] == ["VERB|Tense=Past", "ADV", "SYM", None]


def test_token_lists():
    assert layers_of(conllu.parse(CONLLU)) == EXPECTED


def test_a_sentence_shows_its_layers_until_its_words_change(read):
    [sentence] = pickle.loads(pickle.dumps(read(CONLLU)))
    assert sentence.layers["lemma"] == ["dog", "bark", None, "_", None]
    sentence.pop()
    assert sentence.layers == layers_of([sentence]) == {}


def test_a_corpus_without_features_does_not_say_that_words_have_none(save):
    bare = CONLLU.replace("Number=Plur", "_").replace("Tense=Past", "_")
    assert set(layers_of(read_corpus(save(bare)))) == {"lemma", "xpos"}


@pytest.mark.parametrize("row", ["{0}\t{1}\t{2}", "{0}\t{2}\t{1}", "{0}\t{1}\tO\t{2}"])
def test_an_unnamed_column_of_lemmas(save, row):
    cells = [("Dogs", "NNS", "dog"), ("went", "VBD", "go"), ("wuggily", "RB", "<unknown>")]
    cells += [("barking", "VBG", "bark"), (".", "SENT", ".")]
    corpus = read_corpus(save("".join(row.format(*token) + "\n" for token in cells)))
    assert layers_of(corpus) == {"lemma": ["dog", "go", "", "bark", "."]}
    assert list(corpus) == [[token[:2] for token in cells]]


def write(path, to, layers):
    [batch] = read_corpus(path).batches()
    size = len(batch.words)
    values = {name: Spans.of(strings) for name, strings in layers.items()}
    tagging = Tagging(["X"], np.zeros(size, np.int32), np.zeros(size, bool), layers=values)
    return b"".join(join_pieces([render_piece(batch, tagging, to)])).decode()


@pytest.mark.parametrize("name", FILES)
def test_conllu_and_jsonl_output_read_back(save, name):
    new = {"feats": ["A=B", "_", "_", "_", "C=D"], "lemma": ["a", 'b"', "c d", "_", "é"]}
    for to in "conllu", "jsonl":
        output = write(save(FILES[name], name), to, new)
        assert layers_of(read_corpus(save(output)), list(new)) == new
    assert output.count('"feats"') == 1


def test_vertical_output_has_the_layers_after_the_tag_in_order(save):
    new = {"xpos": ["P", ""], "lemma": ["a", "&"]}
    assert write(save("A &", "a.tok"), None, new) == "A\tX\tP\ta\n&\tX\t_\t&\n\n"
    in_place = write(save("<s>\nA\n&amp;\n</s>\n", "a.vrt"), None, new)
    assert in_place == "<s>\nA\tX\tP\ta\n&amp;\tX\t_\t&amp;\n</s>\n"


@pytest.mark.parametrize("to", ["slash", "tokens", "text"])
def test_a_format_without_room(save, to):
    with pytest.raises(TaggerError, match=f"{to} has no room for layers; use --to .*vertical"):
        write(save("A", "a.tok"), to, {"lemma": ["a"]})
