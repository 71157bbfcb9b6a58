import csv
import gzip
import json
import shutil

import pytest

from tagger import Tagger, evaluate, read_corpus


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, corpora):
    shutil.copy(corpora / "sample-test.conllu", tmp_path / "gold.conllu")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def scored(call):
    return lambda *arguments: json.loads(call("eval", *arguments, "--json").out)


@pytest.fixture(scope="module")
def model(corpora):
    return Tagger.train(read_corpus(corpora / "sample-train.conllu"))


def test_json_table_and_page_give_one_result(call, scored, english, tmp_path):
    report = evaluate(english, read_corpus("gold.conllu"), names=("en", ""))
    assert scored("gold.conllu") == json.loads(json.dumps(report.to_dict()))
    table = call("eval", "gold.conllu", "--html", "page.html").out
    for text in table, (tmp_path / "page.html").read_text(encoding="utf-8"):
        assert f"{report.accuracy:.2%}" in text
        assert report.signature in text


def test_a_model_reads_its_own_column_and_the_test_files(call, scored, tmp_path):
    (tmp_path / "ud").mkdir()
    for split, word in ("train", "cat"), ("test", "dog"):
        row = f"1\t{word}\t_\tNOUN\tNN\t_\t_\t_\t_\t_\n\n"
        (tmp_path / "ud" / f"x-ud-{split}.conllu").write_text(row)
    report = scored("ud", "-m", "en-penn")
    assert (report["tokens"], report["tags"]["NN"]["gold"]) == (1, 1)
    assert "only the test files" in report["notes"][0]
    refusal = call("eval", "ud", "-m", "en-penn", "--column", "upos", status=1).err
    assert "tagsets differ" in refusal


def test_a_models_output_scores_as_the_model_does(call, cli, model):
    model.save("my-model")
    output = call("tag", "gold.conllu", "-m", "my-model", "--to", "vertical").out
    options = "--predicted", "-", "--against", "my-model", "--json"
    report = json.loads(cli("eval", "gold.conllu", *options, stdin=output).stdout)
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
        ("It’s/X\nan/X dog/Y\n", "out.slash:2 has 'an' where gold.vrt:3 has 'a'"),
        ("It's/X a/X\n", "out.slash has ended where gold.vrt:4 has 'dog'"),
        ("It's/X a/X dog/Y\n\ntoo/X\n", "out.slash:3 has 'too' where gold.vrt has ended"),
    ],
)
def test_tokens_that_differ_are_located(call, tmp_path, output, message):
    (tmp_path / "gold.vrt").write_text("It's\tX\n\na\tX\ndog\tY\n")
    (tmp_path / "out.slash").write_text(output, encoding="utf-8")
    assert message in call("eval", "gold.vrt", "--predicted", "out.slash", status=1).err


def test_raw_text_and_folds(call):
    assert "F1 from raw text" in call("eval", "gold.conllu", "--raw").out
    options = "--curve", "--order", 1, "--preset", "accurate"
    table = call("eval", "gold.conllu", "--folds", 2, *options).out
    assert "Learning curve" in table
    assert "folds:2|preset:accurate|order:1" in table


@pytest.mark.parametrize(
    "options",
    [
        "-m en --predicted gold.conllu",
        "--folds 2 --raw",
        "--curve",
        "- --predicted -",
        "-m en -m en-penn",
        "--errors a --html ./a",
    ],
)
def test_wrong_calls(call, options):
    call("eval", "gold.conllu", *options.split(), status=2)


@pytest.mark.parametrize("output", ["--html", "--errors"])
def test_an_output_never_replaces_an_input(call, output):
    assert "also an input" in call("eval", "gold.conllu", output, "gold.conllu", status=1).err


def test_tokens_and_tags_stay_text_in_the_terminal(call, tmp_path):
    words = ["[bold]", "[/x]", ":smile:", "\x1b[2J"]
    Tagger.train([[("a", "[red]"), ("b", "[red]")]]).save("m.tagger")
    lines = [f"{word}\t[/i]" for word in words] + ["a\t[red]"] * 4
    (tmp_path / "odd.vrt").write_text("\n".join(lines))
    for command in ("eval", "odd.vrt"), ("explain", "--from", "tokens", " ".join(words)):
        shown = call(*command, "-m", "m.tagger").out
        assert all(text in shown for text in [*words[:3], "\\x1b[2J", "[red]"])
        assert "\x1b" not in shown


def test_explain(call, english, tmp_path):
    shown = call("explain", "We can zorbify it. Time flies.", "--html", "why.html").out
    assert "Time/" in shown
    assert "ends in “ify”" in shown
    assert f"{english.explain(['We', 'can', 'zorbify', 'it', '.']).best.score:.2f}" in shown
    assert (tmp_path / "why.html").read_text(encoding="utf-8").count("<svg") == 2
    call("explain", " ", status=2)


def test_explain_without_pruning(call):
    pruned, whole = (call("explain", "the dog", *flag).out for flag in ([], ["--no-pruning"]))
    assert "12 more" in whole
    assert "12 more" not in pruned
    assert "dropped" not in whole


@pytest.fixture
def three_files(tmp_path):
    words = ["the", "=1+1", '"', "", "runs", "far"]
    tags = {
        "gold": "D N P - V A",
        "one": "D V P - V N",
        "two": "D N N - V V",
        "three": "D N P - V A",
    }
    for name, row in tags.items():
        pairs = zip(words, row.split(), strict=True)
        lines = [f"{word}\t{tag}\n" if word else "\n" for word, tag in pairs]
        (tmp_path / f"{name}.vrt").write_text("".join(lines))
    return "gold.vrt", "--predicted", "one.vrt"


def test_each_against_is_compared_by_tag_and_by_sentence(call, scored, three_files):
    options = *three_files, "--against", "two.vrt", "--against", "three.vrt"
    report = scored(*options)
    two, three = report["comparisons"]
    assert (report["comparison"], three["system"], three["accuracy"]) == (two, "three.vrt", 1)
    changes = {tag: (each["wins"], each["losses"]) for tag, each in two["tags"].items()}
    assert changes == {"N": (0, 1), "P": (1, 0), "D": (0, 0), "V": (0, 0), "A": (0, 0)}
    assert two["tags"]["N"]["difference"] == pytest.approx(0 - 2 / 3)
    assert two["differing_sentences"] == [1, 2]
    assert two["disagreements"][1] == {
        "sentence": 2,
        "place": "gold.vrt:6",
        "words": ["runs", "far"],
        "tokens": [{"position": 1, "gold": "A", "predicted": "N", "other": "V"}],
    }
    shown = call("eval", *options).out
    assert shown.count("Difference by tag") == 2
    assert "runs »far«\n  far: gold A, A N, B V" in shown


@pytest.mark.parametrize(("name", "delimiter"), [("errors.tsv", "\t"), ("errors.CSV", ",")])
def test_the_error_file_is_a_table_whose_words_stay_text(call, three_files, name, delimiter):
    call("eval", *three_files, "--against", "two.vrt", "--errors", name)
    with open(name, newline="") as file:
        rows = list(csv.DictReader(file, delimiter=delimiter))
    columns = "line", "sentence", "token", "word", "gold", "predicted", "against", "before"
    assert [[row[column] for column in columns] for row in rows] == [
        ["2", "1", "2", "'=1+1", "N", "V", "N", "the"],
        ["3", "1", "3", '"', "P", "P", "N", "the =1+1"],
        ["6", "2", "2", "far", "A", "N", "V", "runs"],
    ]


@pytest.mark.parametrize("options", [[], ["--raw"], ["--folds", 2]])
def test_the_error_file_has_every_error_at_its_line(scored, tmp_path, options):
    gold = tmp_path / "gold.conllu"
    gold.write_bytes(gold.read_bytes().replace(b"\tDET\t", b"\tADJ\t", 3))
    report = scored("gold.conllu", *options, "--errors", "errors.jsonl.gz")
    with gzip.open("errors.jsonl.gz") as file:
        errors = [error for error in map(json.loads, file) if error["layer"] == "tag"]
    assert len(errors) == round((1 - report["accuracy"]) * report["tokens"]) > 0
    lines = (tmp_path / "gold.conllu").read_text(encoding="utf-8").split("\n")
    for error in errors:
        number, word, _, tag, *_ = lines[error["line"] - 1].split("\t")
        assert (int(number), word, tag) == (error["token"], error["word"], error["gold"])


@pytest.mark.parametrize("slip", ["noun", "NUON"])
def test_a_slip_in_a_tag_is_pointed_out_with_its_line(call, scored, tmp_path, slip):
    clean = "the\tDET\ndog\tNOUN\n\n" * 20
    (tmp_path / "clean.vrt").write_text(clean + "cat\tNOUN\n")
    (tmp_path / "slip.vrt").write_text(clean + f"cat\t{slip}\n")
    for arguments in (
        ["slip.vrt"],
        ["slip.vrt", "--folds", 2],
        ["slip.vrt", "--predicted", "clean.vrt"],
        ["clean.vrt", "--predicted", "slip.vrt"],
        ["clean.vrt", "--against", "slip.vrt"],
    ):
        [note] = [note for note in scored(*arguments)["notes"] if "differs" in note]
        assert note.startswith(f"slip.vrt:61: the tag {slip!r}, seen once")
        assert "from 'NOUN'" in note
    assert "slip.vrt:61" in call("eval", "slip.vrt").err
    assert not scored("clean.vrt")["notes"]


def test_a_whole_tagset_in_another_case_is_refused_with_a_line(call, tmp_path):
    (tmp_path / "lower.vrt").write_text("the\tdet\ndog\tnoun\n")
    assert "lower.vrt:1: the tag 'det'" in call("eval", "lower.vrt", status=1).err


def test_a_models_layers_are_scored_unless_they_are_turned_off(call, scored, model):
    model.save("m.tagger")
    options = "gold.conllu", "-m", "m.tagger"
    layers = scored(*options)["layers"]
    assert layers == scored(*options, "--layers", "xpos")["layers"]
    assert 0.8 < layers["xpos"] < 1
    shown = call("eval", *options).out
    assert f"{layers['xpos']:.2%}" in shown
    assert "XPOS: commonest errors" in shown
    assert scored(*options, "--layers", "none")["layers"] == {}
    assert "no lemma layer" in call("eval", *options, "--layers", "lemma", status=1).err
    assert list(scored("gold.conllu", "--folds", 2, "--layers", "xpos")["layers"]) == ["xpos"]
