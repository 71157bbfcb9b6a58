"""Excel, Parquet, TEI and data frames, judged by other people's readers."""

import datetime
import json
import lzma
from xml.etree import ElementTree

import openpyxl
import pandas as pd
import pytest

from tagger import Tagger, TaggerError, read_corpus
from tagger.integrations.pandas import tag_frame

WORDS = [
    "=1+1",
    "'=x",
    "007",
    "1E5",
    "TRUE",
    "#N/A",
    "NA",
    "null",
    '"',
    "a,b",
    "_x0041_",
    "-",
    "é😀",
]
FRENCH = "".join(
    "\t".join([*row.split(), *"______"]) + "\n"
    for row in ["1 Va aller VERB", "2-3 au _ _", "2 à à ADP", "3 le le DET", "4 lit lit NOUN"]
)


@pytest.fixture(scope="module")
def french(tmp_path_factory):
    (path := tmp_path_factory.mktemp("french") / "a.conllu").write_bytes(f"{FRENCH}\n".encode() * 5)
    return Tagger.train(read_corpus(path))


def test_excel_and_parquet_hold_each_word_exactly(english, tmp_path):
    (tmp_path / "a.tok").write_text(" ".join(WORDS), encoding="utf-8")
    for name in "a.xlsx", "a.parquet":
        english.tag_files(tmp_path / "a.tok", tmp_path / name, alternatives=1)
        [sentence] = read_corpus(tmp_path / name)
        assert sentence == english.tag(WORDS)
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["C"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(word, "s") for word in WORDS]
    frame = pd.read_parquet(tmp_path / "a.parquet")
    assert list(frame["word"]) == WORDS
    assert (frame["sentence"].dtype, frame["confidence"].dtype) == ("int64", "float64")


def test_what_excel_cannot_hold_is_refused(english, tmp_path, monkeypatch):
    (tmp_path / "a.tok").write_text("a b\x07")
    with pytest.raises(TaggerError, match="control character"):
        english.tag_files(tmp_path / "a.tok", tmp_path / "a.xlsx")
    monkeypatch.setattr("tagger.formats.tabular.sheets.EXCEL_ROWS", 2)
    with pytest.raises(TaggerError, match="only 2 rows"):
        english.tag_files(tmp_path / "a.tok", tmp_path / "a.xlsx")
    assert not (tmp_path / "a.xlsx").exists()


def test_no_words_still_make_a_table(english, tmp_path):
    (tmp_path / "a.txt").touch()
    for name, read in ("a.xlsx", pd.read_excel), ("a.parquet", pd.read_parquet):
        english.tag_files(tmp_path / "a.txt", tmp_path / name)
        assert read(tmp_path / name).shape == (0, 6)


def test_a_workbook_as_people_keep_it(english, tmp_path):
    sheet = (book := openpyxl.Workbook()).active
    day = datetime.date(2020, 1, 2)
    for row in ["Survey"], [], ["id", "text", "day"], [7.0, "=) Good", day], [8, "Bad_x000D_\none"]:
        sheet.append(row)
    book.create_sheet("Notes").append(["Do not share"])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(TaggerError, match=r"Sheet, Notes; .*a\.xlsx#Sheet"):
        english.tag_files(tmp_path / "a.xlsx", tmp_path / "out.csv")
    english.tag_files(
        read_corpus(f"{tmp_path}/a.xlsx#Sheet", keep_columns="day"), tmp_path / "out.parquet"
    )
    frame = pd.read_parquet(tmp_path / "out.parquet")
    assert frame.groupby("doc")["word"].sum().to_dict() == {"7": "=)Good", "8": "Badone"}
    assert frame["day"][0].startswith("2020-01-02")


def test_tag_frame(english):
    frame = pd.DataFrame(
        {"stars": [5, 3, 1], "body": ["Dogs ran. Go", None, "Bad"], "tag": list("abc")},
        index=[9, 9, 2],
    )
    words = tag_frame(frame, english, "body")
    assert list(words) == [
        "doc",
        "sentence",
        "word",
        "tag",
        "lemma",
        "start",
        "end",
        "stars",
        "input_tag",
    ]
    assert words.iloc[1].tolist() == [9, 1, "ran", "VERB", "run", 5, 8, 5, "a"]
    assert words[["doc", "sentence", "stars"]].to_numpy()[3:].tolist() == [[9, 2, 5], [2, 1, 1]]
    assert tag_frame(frame[:0], english, "body", None).shape == (0, 8)
    with pytest.raises(TaggerError, match="text_column: stars, body, tag"):
        tag_frame(frame, english)


@pytest.mark.parametrize(
    "file", [("a.txt", "Va au lit"), ("a.conllu", FRENCH), ("a.xml", "<p>Va au lit</p>")]
)
def test_a_contraction_may_stay_whole(tag, rows, french, file):
    whole = {"multiwords": "whole"}
    assert tag(*file, "slash", french, whole) == "Va/VERB au/ADP+DET lit/NOUN\n"
    assert tag(*file, "conllu", french, whole) == tag(*file, "conllu", french)
    whole |= {"layers": "lemma", "alternatives": 1}
    assert "\nau\tADP+DET\tà+le\t" in tag(*file, "vrt", french, whole)
    assert json.loads(tag(*file, "jsonl", french, whole))["lemma"] == ["aller", "à+le", "lit"]
    _, au, _ = rows(*file, tagger=french, request=whole)
    assert (au["word"], au["tag"], au["alternative1"]) == ("au", "ADP+DET", "_")


def test_tei_holds_a_contraction_and_its_words(tag, french, tmp_path):
    output = tag("a.xml", "<p>Va au lit</p>", "tei", french, {"layers": "lemma"})
    parts = '<w norm="à" pos="ADP" lemma="à"/><w norm="le" pos="DET" lemma="le"/>'
    assert f'<w pos="ADP+DET" lemma="à+le">au{parts}</w> ' in output
    assert tag("b.xml", output, "tei", french, {"layers": "lemma"}) == output
    [sentence] = read_corpus(tmp_path / "b.xml")
    assert sentence == [("Va", "VERB"), ("à", "ADP"), ("le", "DET"), ("lit", "NOUN")]
    assert (sentence.multiwords, sentence.layers["lemma"][0]) == ([(1, 3, "au")], "aller")


def test_a_sentence_of_verse_is_in_parts(tag):
    output = tag("a.xml", "<TEI><lg><l><hi>W</hi>e</l><l>left. Go</l></lg></TEI>", "tei")
    assert output.split("\n")[1] == (
        '<TEI><lg><l><s part="I"><w pos="PRON"><hi>W</hi>e</w></s></l><l><s part="F">'
        '<w pos="VERB">left</w><pc pos="PUNCT">.</pc></s> '
        '<s><w pos="VERB">Go</w></s></l></lg></TEI>'
    )


def test_a_novel_goes_to_tagged_tei_and_trains_a_model(data, treebank, tmp_path):
    plain, tagged = sorted((data / "eltec").glob("*.xml.xz"))
    tagger = Tagger.train(read_corpus(treebank("fr_sequoia", "dev")))
    tagger.tag_files(plain, tmp_path / "a.xml", layers="lemma")
    tagger.tag_files(plain, tmp_path / "a.conllu", layers="lemma")
    before = ElementTree.fromstring(lzma.decompress(plain.read_bytes()))
    assert "".join(ElementTree.parse(tmp_path / "a.xml").getroot().itertext()) == "".join(
        before.itertext()
    )
    ours, expected = list(read_corpus(tmp_path / "a.xml")), list(read_corpus(tmp_path / "a.conllu"))
    assert [(s, s.layers) for s in ours] == [(s, s.layers) for s in expected]
    assert Tagger.train(ours).tag(["la", "ville"]) == [("la", "DET"), ("ville", "NOUN")]
    root = ElementTree.fromstring(lzma.decompress(tagged.read_bytes()))
    given = [(" ".join(w.text.split()), w.get("pos")) for w in root.iterfind(".//{*}w")]
    assert [pair for sentence in read_corpus(tagged) for pair in sentence] == given
