import gzip
import io
import unicodedata
import zipfile

import conllu
import pytest

from tagger import TaggerError, read_corpus

RUN = "I/PRON run/VERB ./PUNCT\n"


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def make(tmp_path):
    def write(name, text="I run."):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        data = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return name

    return write


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_gets_one_result_for_each_input(cli, make, tmp_path, jobs):
    make("in/a/x.txt"), make("in/b/x.txt.gz"), make("in/empty.txt", "")
    make("in/x.tok", "I run ."), make("in/x.vrt", "I\nrun\n")
    cli("tag", "in", "-o", "out/", "--jobs", jobs)
    assert contents(tmp_path / "out") == {
        "a/x.txt": RUN,
        "b/x.txt": RUN,
        "empty.txt": "",
        "x.tok.slash": RUN,
        "x.vrt": "I\tPRON\nrun\tVERB\n",
    }


def test_each_result_in_a_folder_stands_alone(english, make, tmp_path):
    (tmp_path / "out").mkdir()
    english.tag_files([make("a.txt"), make("a.tok", "I run .")], "out", to="conllu", jobs=2)
    results = contents(tmp_path / "out")
    assert set(results) == {"a.txt.conllu", "a.tok.conllu"}
    assert all(conllu.parse(text)[0].metadata["sent_id"] == "1" for text in results.values())


def test_results_of_a_zip_stay_inside_the_folder(english, tmp_path):
    with zipfile.ZipFile("texts.zip", "w") as archive:
        archive.writestr("../up.txt", "I run.")
        archive.writestr("a.txt", "I run.")
    english.tag_files("texts.zip", "deep/out/")
    assert contents(tmp_path / "deep") == {"out/up.txt": RUN, "out/texts.zip/a.txt": RUN}


def test_clashing_names_and_inputs_are_refused_before_any_work(english, cli, make, tmp_path):
    make("a.tok"), make("b.txt"), make("b.txt.gz"), make("lists/b.txt", "run\tVERB\n")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(TaggerError, match=r"both b\.txt and b\.txt\.gz"):
        english.tag_files(["a.tok", "b.txt", "b.txt.gz"], "out/")
    for output in (".", "b.txt"):
        with pytest.raises(TaggerError, match="also an input"):
            english.tag_files(["a.tok", "b.txt"], output)
    done = cli("tag", "b.txt", "--lexicon", "lists/b.txt", "-o", "lists", status=1)
    assert "also an input" in done.stderr
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("good_lines", [0, 60_000])
def test_a_bad_shard_keeps_its_old_result(english, make, tmp_path, jobs, good_lines):
    make("in/a.txt"), make("in/c.txt"), make("out/b.conllu", "old")
    make("in/b.conllu", ("1\tI" + "\t_" * 8 + "\n\n") * (good_lines // 2) + "1\tbroken\n")
    with pytest.raises(TaggerError, match=rf"b\.conllu:{good_lines + 1}: expected 10"):
        english.tag_files(["in/a.txt", "in/b.conllu", "in/c.txt"], "out", jobs=jobs)
    assert contents(tmp_path / "out") == {"a.txt": RUN, "b.conllu": "old"}


def test_one_stream_has_one_format(english, make):
    text, rows = make("a.txt"), make("b.vrt", "I\nrun\n.\n")
    vertical = "I\tPRON\nrun\tVERB\n.\tPUNCT\n\n"
    for inputs, expected in [([text, rows], RUN), ([rows, text], vertical)]:
        [note] = english.tag_files(inputs, output := io.BytesIO())
        assert output.getvalue().decode() == expected * 2
        assert inputs[1] in note and "--to" in note
    assert english.tag_files([text, rows], io.BytesIO(), to="jsonl") == []


@pytest.mark.parametrize("command", [["tag"], ["train", "-o", "model"]])
def test_malformed_tokens_are_counted_across_chunks(cli, make, command):
    make("a.slash", "I/X run/Y\n" + "I/X oops run/Y\n" * 40_000)
    message = cli(*command, "a.slash", "--jobs", 2).stderr
    assert "40,000, the first being 'oops' at a.slash:2" in message


def test_a_corpus_names_the_format_and_encoding(english, tmp_path):
    (tmp_path / "in").write_bytes("I run .".encode("utf-16"))
    english.tag_files(read_corpus("in", format="tokens", encoding="utf-16"), tmp_path / "out")
    assert (tmp_path / "out").read_text() == RUN


@pytest.mark.parametrize("word", ["café", "cafe\u0301", "ж\u0438\u0306", "\u212b"])
def test_new_conllu_is_numbered_and_composed(english, make, word):
    english.tag_files(make("a.tok", f"the {word}\n" * 11), output := io.BytesIO(), to="conllu")
    sentences = conllu.parse(output.getvalue().decode())
    assert [int(s.metadata["sent_id"]) for s in sentences] == [*range(1, 12)]
    assert {s[1]["form"] for s in sentences} == {unicodedata.normalize("NFC", word)}
