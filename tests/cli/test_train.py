import json

import pytest

UNTAGGED = "1\tHello" + "\t_" * 8 + "\n\n"


@pytest.mark.parametrize("column", ["upos", "xpos", "upos+feats"])
def test_a_model_fills_the_column_it_was_trained_on(cli, corpora, tmp_path, column):
    model = tmp_path / "model"
    cli("train", corpora / "sample-train.conllu", "--column", column, "--order", 1, "-o", model)
    facts = json.loads(cli("info", model, "--json").stdout)
    assert (facts["column"], facts["order"]) == (column, 1)
    assert facts["tokens"] == sum(facts["tags"].values()) > 900
    fields = cli("tag", "-m", model, stdin=UNTAGGED.replace("Hello", "the")).stdout.split("\t")
    assert fields[3:5] == (["_", "DT"] if column == "xpos" else ["DET", "_"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot read"),
        ("", "no sentences"),
        (UNTAGGED, "upos column is empty"),
        (UNTAGGED + "1\tbroken\n", "corpus.conllu:3"),
    ],
)
def test_a_bad_corpus_gives_one_error_and_keeps_the_old_model(cli, tmp_path, content, cause):
    corpus, model = tmp_path / "corpus.conllu", tmp_path / "model"
    if content is not None:
        corpus.write_text(content)
    model.write_text("old")
    [message] = cli("train", corpus, "-o", model, status=1).stderr.splitlines()
    assert "corpus.conllu" in message and cause in message
    assert model.read_text() == "old"


def test_a_treebank_folder_gives_only_its_train_files(cli, data, tmp_path):
    message = cli("train", data / "ud" / "hu_szeged", "-o", tmp_path / "model").stderr
    assert "only the train files" in message and "20,166 tokens" in message


def test_tags_cannot_steer_the_terminal(cli, tmp_path):
    cli("train", "--from", "slash", "-o", tmp_path / "model", stdin="a/\x1b[2J b/[bold]\n")
    assert r"\x1b[2J [bold]" in cli("info", tmp_path / "model").stdout


@pytest.mark.parametrize("command", [["train"], ["refine"], ["induce", "--states", 2]])
def test_a_model_with_nowhere_to_go_is_refused_before_the_work(cli, tmp_path, command):
    # The input is empty, which would be the error if it were read first.
    assert "no folder" in cli(*command, "-o", tmp_path / "new" / "model", status=1).stderr
    assert "is a folder" in cli(*command, "-o", f"{tmp_path}/new/", status=1).stderr
    assert "file name" in cli(*command, "-o", "-", status=2).stderr


def test_the_corpus_is_never_the_output(cli, tmp_path):
    corpus = tmp_path / "toy.slash"
    corpus.write_text("the/D dog/N\n")
    assert "also an input" in cli("train", tmp_path, "-o", corpus, status=1).stderr
    assert corpus.read_text() == "the/D dog/N\n"


def test_train_tells_what_each_file_gave_and_how_the_dictionary_fits(call, corpora, tmp_path):
    main, companion = corpora / "sample-train.conllu", tmp_path / "more.tsv"
    companion.write_text("Oh\tINTJ\nyes\t_\n.\tPUNCT\n", encoding="utf-8")
    (words := tmp_path / "words.txt").write_text("собака\nthe\n", encoding="utf-8")
    options = "--companion", companion, "--dictionary", words, "--language", "tlh"
    told = call("train", main, *options, "-o", tmp_path / "model").err
    assert f"{companion}: took 2 tags\n{main}: took 997 tags" in told
    assert "the dictionary lists only 1 of" in told
    facts = json.loads(call("info", tmp_path / "model", "--json").out)
    assert (facts["language"], facts["dictionary_size"], facts["tokens"]) == ("tlh", 2, 999)
    for taken in words, companion:
        call("train", main, *options, "-o", taken, status=1)
