import io

import conllu
import pytest

from tagger import Tagger, read_corpus
from tagger.integrations.conllu import tag_token_lists


@pytest.mark.parametrize("column", ["upos", "xpos", "upos+feats"])
def test_token_lists_give_what_their_files_give(corpora, tmp_path, column):
    train, test = corpora / "sample-train.conllu", corpora / "sample-test.conllu"
    with train.open(encoding="utf-8") as stream:
        tagger = Tagger.train(conllu.parse_incr(stream), column=column)
    tagger.save(tmp_path / "lists")
    Tagger.train(read_corpus(train, column=column)).save(tmp_path / "file")
    assert (tmp_path / "lists").read_bytes() == (tmp_path / "file").read_bytes()

    text = test.read_text(encoding="utf-8")
    sentences = conllu.parse(text)
    tagger.tag_files(test, expected := io.BytesIO())
    tagged = list(tag_token_lists(tagger, iter(sentences)))
    assert tagged == conllu.parse(expected.getvalue().decode())
    assert tagged != sentences == conllu.parse(text)


def test_given_tags_stay_and_only_words_are_tagged(english):
    rows = [
        ("1-2", "Ican", "_"),
        (1, "I", "_"),
        (2, "can", "VERB"),
        (2.1, "x", "_"),
        (3, "it", "_"),
    ]
    text = "".join(f"{i}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" for i, word, tag in rows)
    sentences = [conllu.TokenList(), *conllu.parse(text)]
    empty, tagged = tag_token_lists(english, sentences, keep_tags=True)
    assert empty == []
    assert [token["upos"] for token in tagged] == ["_", "PRON", "VERB", "_", "PRON"]
    assert english.tag(tagged) == english.tag(["I", "can", "it"])


@pytest.mark.parametrize("keep_tags", [False, True])
def test_layers_are_those_of_the_file(layered_model, layered_corpus, keep_tags):
    tagger, options = Tagger.load(layered_model), {"layers": "all", "keep_tags": keep_tags}
    text = layered_corpus.read_text(encoding="utf-8").replace("\twalk\tVERB", "\tstroll\tVERB")
    (path := layered_corpus.with_name("changed.conllu")).write_text(text, encoding="utf-8")
    tagger.tag_files(path, expected := io.BytesIO(), **options)
    tagged = list(tag_token_lists(tagger, conllu.parse(text), **options))
    assert tagged == conllu.parse(expected.getvalue().decode())
    assert any(word["lemma"] == "stroll" for sentence in tagged for word in sentence) == keep_tags
