"""Documents in rows and lines."""

import csv
import io
import json
import random

import pytest

from tagger import Tagger, read_corpus
from tagger.errors import CorpusError

TEXTS = {
    "r1": "Great phone, battery lasts forever",
    "r2": "Terrible service. Never again!",
    "r3": 'The café is bright but the "smart" features; useless',
    "r4": "",
    "r5": "Two\nlines\n\nand 😀 more",
    "r6": "and no capital",
}


def table(delimiter=",", texts=TEXTS, **options):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter, **options)
    writer.writerows([("id", "stars", "text"), *((name, 5, text) for name, text in texts.items())])
    return file.getvalue()


def expected(tagger, texts):
    return [
        [name, str(number), token.text, token.tag, str(token.start), str(token.end)]
        for name, text in texts.items()
        for number, sentence in enumerate(tagger.tag_text(text), 1)
        for token in sentence
    ]


JSONL = "".join(json.dumps({"id": name, "text": text}) + "\n" for name, text in TEXTS.items())
FILES = {
    "commas.csv": table(),
    "excel.csv": "\ufeffsep=;\r\n" + table(";"),
    "quoted.csv": "\ufeff" + table(quoting=csv.QUOTE_ALL).rstrip(),
    "tabs.tsv": table("\t", lineterminator="\n") + "\n\n",
    "unnamed-table": table(),
    "lines.jsonl": JSONL,
    "unnamed-lines": JSONL,
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("block", [7, 100_000])
def test_each_document_is_tagged_as_if_alone(english, rows, small_blocks, name, block):
    small_blocks(block)
    found = rows(name, FILES[name])
    assert list(found[0]) == ["doc", "sentence", "word", "tag", "start", "end"]
    assert [list(row.values()) for row in found] == expected(english, TEXTS)


@pytest.mark.parametrize("delimiter", ",;")
def test_any_table_that_the_standard_library_writes(english, rows, small_blocks, delimiter):
    rng = random.Random(0)
    scraps = ["a", "é", " ", '"', '""', ",", ";", "\n", "\r\n", "\t", "Go. "]
    texts = {f"d{n}": "".join(rng.choices(scraps, k=rng.randint(0, 9))) for n in range(200)}
    small_blocks(300)
    found = rows("a.csv", table(delimiter, texts))
    assert [list(row.values()) for row in found] == expected(english, texts)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", "stars,text\n1,One\n2,\n\n  \n3,Three\n", {}),
        ("a.csv", "text\nOne\n\nThree\n", {}),
        ("a.csv", "id,body\n,One\n2,\n,Three\n", {"text_column": "body"}),
        ("a.tsv", "x\tbody\na\tOne\nb\t\nc\tThree", {"text_column": "2"}),
        ("a.txt", "\ufeffOne\r\n\r\nThree", {"format": "lines"}),
        ("a.jsonl", '{"text": "One"}\n{"text": null}\n{"id": 3, "text": "Three"}\n', {}),
    ],
)
def test_a_document_with_no_id_has_its_number(rows, small_blocks, name, content, options):
    small_blocks(5)
    found = rows(name, content, **options)
    assert [(row["doc"], row["word"], row["start"]) for row in found] == [
        ("1", "One", "0"),
        ("3", "Three", "0"),
    ]


def test_quotes_in_a_file_with_tabs_may_be_only_text(rows):
    found = rows("a.tsv", 'id\ttext\na\t"Good" one\nb\t"Open\nc\tshut"\n')
    assert (
        " ".join(row["doc"] + row["word"] for row in found) == 'a" aGood a" aone b" bOpen cshut c"'
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "id,title,body\n1,Good buy,It works well. I like it.\n",
            "--text-column: id, title, body",
        ),
        ("a.tsv", "id\tbody\n1\tIt works well. I like it.\n", "--text-column: id, body"),
        ("a.jsonl", '{"id": 1, "body": "It works."}\n', "--text-column: id, body"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,Good, and cheap\n', "a.csv:4: the header has 2 columns"),
        ("a.csv", "id,text\n1,It broke\nin two\n", "a.csv:3: the header has 2 columns"),
        ("a.csv", 'id,text\n1,Fine\n2,"It broke\n3,Bad\n', "a.csv:3: a cell opens with a quote"),
        ("a.csv", 'id,text\n2,"It broke\n3,"Bad"\n', "a.csv:2: a cell opens with a quote"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}\n', 'a.jsonl:2: "text" is missing'),
    ],
)
def test_no_text_is_lost_in_silence(tag, name, content, message):
    with pytest.raises(CorpusError, match=message):
        tag(name, content)


def test_json_documents_keep_their_other_members(tag):
    line = {"id": 7, "text": "It works. Buy it.", "meta": {"stars": [5]}}
    first, second = map(json.loads, tag("a.jsonl", json.dumps(line)).splitlines())
    assert first.keys() == {"tokens", "tags", "offsets", "doc", "id", "meta"}
    assert (second["doc"], second["id"], second["meta"]) == ("7", 7, {"stars": [5]})
    assert second["offsets"] == [[10, 13], [14, 16], [16, 17]]


def test_formulas_stay_text_and_read_back(tag, rows, tmp_path):
    words = ["=1+1", "@cmd", "+A1", "-2+3", "'=x", "-", "-5", "'s", '="a,b"']
    guarded = ["'=1+1", "'@cmd", "'+A1", "'-2+3", "''=x", "-", "-5", "'s", '\'="a,b"']
    assert [row["word"] for row in rows("=a", " ".join(words), format="tokens")] == guarded
    assert rows("a.csv", "id,text\n=A1,Hi\n")[0]["doc"] == "'=A1"
    (tmp_path / "out.csv").write_text(tag("a", " ".join(words), "csv", format="tokens"))
    assert [word for word, _ in next(iter(read_corpus(tmp_path / "out.csv")))] == words


def test_tables_have_room_for_confidences(rows):
    [row] = rows("a.csv", "text\nRun\n", request={"alternatives": 1})
    assert list(row)[6:] == ["confidence", "guessed", "alternative1", "probability1"]
    assert 0 < float(row["confidence"]) <= 1


@pytest.mark.parametrize("to", ["csv", "vrt", "conllu", "jsonl"])
def test_threads_change_nothing(tag, small_blocks, to):
    whole = tag("a.csv", table(), to)
    small_blocks(40)
    assert tag("a.csv", table(), to, request={"jobs": 2}) == whole


@pytest.mark.parametrize("name", ["commas.csv", "lines.jsonl", "a.xml"])
def test_documents_are_raw_text_to_learn_from(toy, tmp_path, name):
    (tmp_path / name).write_text(FILES.get(name, "<p id='r1'>Great <hi>phone</hi></p>"), "utf-8")
    for tagger in (
        toy.refine(read_corpus(tmp_path / name)),
        Tagger.induce(read_corpus(tmp_path / name), states=2),
    ):
        words = set(tagger.model.counts.words.strings())
        assert "phone" in words
        assert not words & {"r1", "id", "text", "hi"}
