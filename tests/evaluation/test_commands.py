import json
import shutil

import pytest

from tagger import Tagger, evaluate, read_corpus


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, corpora):
    shutil.copy(corpora / "sample-test.conllu", tmp_path / "gold.conllu")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scored(cli):
    return lambda *arguments, **more: json.loads(cli("eval", *arguments, "--json", **more).stdout)


def test_json_table_and_page_give_one_result(cli, scored, english, tmp_path):
    report = evaluate(english, read_corpus("gold.conllu"), names=("en", ""))
    assert scored("gold.conllu") == json.loads(json.dumps(report.to_dict()))
    table = cli("eval", "gold.conllu", "--html", "page.html").stdout
    for text in table, (tmp_path / "page.html").read_text(encoding="utf-8"):
        assert f"{report.accuracy:.2%}" in text
        assert report.signature in text


def test_a_model_reads_its_own_column_and_the_test_files(cli, scored, tmp_path):
    (tmp_path / "ud").mkdir()
    for split, word in ("train", "cat"), ("test", "dog"):
        row = f"1\t{word}\t_\tNOUN\tNN\t_\t_\t_\t_\t_\n\n"
        (tmp_path / "ud" / f"x-ud-{split}.conllu").write_text(row)
    report = scored("ud", "-m", "en-penn")
    assert (report["tokens"], report["tags"]["NN"]["gold"]) == (1, 1)
    assert "only the test files" in report["notes"][0]
    refusal = cli("eval", "ud", "-m", "en-penn", "--column", "upos", status=1).stderr
    assert "tagsets differ" in refusal


def test_a_models_output_scores_as_the_model_does(cli, scored, model):
    model.save("my-model")
    output = cli("tag", "gold.conllu", "-m", "my-model", "--to", "vertical").stdout
    report = scored("gold.conllu", "--predicted", "-", "--against", "my-model", stdin=output)
    assert report["accuracy"] == report["comparison"]["accuracy"] < 1
    assert report["comparison"]["p_value"] == 1
    assert report["known_accuracy"] is report["calibration"] is None


def test_the_column_that_tagging_appended_is_the_one_scored(scored, tmp_path):
    (tmp_path / "gold.vrt").write_text("a\tX\nb\tY\n")
    (tmp_path / "out.vrt").write_text("a\tX\tX\nb\tY\tX\n")
    assert scored("gold.vrt", "--predicted", "out.vrt")["accuracy"] == 0.5
    assert scored("gold.vrt", "--predicted", "out.vrt", "--predicted-column", 2)["accuracy"] == 1
    assert "is the gold one" in scored("gold.vrt", "--predicted", "gold.vrt")["notes"][0]


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("It’s/X\nan/X dog/Y\n", "out.slash:2: the token is 'an', but gold.vrt:3 has 'a'"),
        ("It's/X a/X\n", "gold.vrt:4: the token 'dog' is missing from out.slash"),
        ("It's/X a/X dog/Y\n\ntoo/X\n", "out.slash:3: the token 'too' is missing from gold.vrt"),
    ],
)
def test_tokens_that_differ_are_located(cli, tmp_path, output, message):
    (tmp_path / "gold.vrt").write_text("It's\tX\n\na\tX\ndog\tY\n")
    (tmp_path / "out.slash").write_text(output, encoding="utf-8")
    assert message in cli("eval", "gold.vrt", "--predicted", "out.slash", status=1).stderr


def test_raw_text_and_folds(cli):
    assert "F1 from raw text" in cli("eval", "gold.conllu", "--raw").stdout
    options = "--curve", "--order", 1, "--preset", "accurate"
    table = cli("eval", "gold.conllu", "--folds", 2, *options).stdout
    assert "Learning curve" in table
    assert "folds:2|preset:accurate|order:1" in table


@pytest.mark.parametrize(
    "options", ["-m en --predicted gold.conllu", "--folds 2 --raw", "--curve", "- --predicted -"]
)
def test_wrong_calls(cli, options):
    cli("eval", "gold.conllu", *options.split(), status=2)


def test_the_page_never_replaces_an_input(cli):
    assert "also an input" in cli("eval", "gold.conllu", "--html", "gold.conllu", status=1).stderr


def test_tokens_and_tags_stay_text_in_the_terminal(cli, tmp_path):
    words = ["[bold]", "[/x]", ":smile:", "\x1b[2J"]
    Tagger.train([[("a", "[red]"), ("b", "[red]")]]).save("m.tagger")
    lines = [f"{word}\t[/i]" for word in words] + ["a\t[red]"] * 4
    (tmp_path / "odd.vrt").write_text("\n".join(lines))
    for command in ("eval", "odd.vrt"), ("explain", "--from", "tokens", " ".join(words)):
        shown = cli(*command, "-m", "m.tagger").stdout
        assert all(text in shown for text in [*words[:3], "\\x1b[2J", "[red]"])
        assert "\x1b" not in shown


def test_explain(cli, english, tmp_path):
    shown = cli("explain", "We can zorbify it. Time flies.", "--html", "why.html").stdout
    assert "Time/" in shown
    assert "ends in “ify”" in shown
    assert f"{english.explain(['We', 'can', 'zorbify', 'it', '.']).best.score:.2f}" in shown
    assert (tmp_path / "why.html").read_text(encoding="utf-8").count("<svg") == 2
    cli("explain", " ", status=2)


def test_explain_without_pruning(cli):
    pruned, whole = (cli("explain", "the dog", *flag).stdout for flag in ([], ["--no-pruning"]))
    assert "12 more" in whole
    assert "12 more" not in pruned
    assert "dropped" not in whole
