"""The sheet that `suggest` writes, as people and spreadsheets hand it back."""

import csv
import random

import pytest

from tagger import Tagger, TaggerError, read_corpus

KINDS = ["csv", "tsv", "xlsx"]
ODD_WORDS = [
    "=1+1",
    "-",
    "'s",
    "a|b",
    "\\",
    "Hà Nội",
    "1\xa0000",
    "007",
    "true",
    '"',
    ",",
    "_",
    "@x",
    "é",
]


def load(path):
    if path.suffix == ".xlsx":
        sheet = pytest.importorskip("openpyxl").load_workbook(path).active
        return [[cell or "" for cell in row] for row in sheet.iter_rows(values_only=True)]
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t"))


def save(path, rows, delimiter=None):
    if path.suffix == ".xlsx":
        book = pytest.importorskip("openpyxl").Workbook()
        for row in rows:
            book.active.append(row)
        return book.save(path)
    delimiter = delimiter or ("," if path.suffix == ".csv" else "\t")
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)


def content(path):
    """Each sentence's words, tags and spacing."""
    return [(list(s), (s.joined or b"")[:-1]) for s in read_corpus(path)]


def checked(path):
    return sorted(pair for sentence in read_corpus(path) for pair in sentence if pair[1])


@pytest.fixture
def suggested(english, corpora, tmp_path):
    def write(kind, tokens=5):
        if kind == "xlsx":
            pytest.importorskip("openpyxl")
        path = tmp_path / f"round.{kind}"
        return path, english.suggest(read_corpus(corpora / "sample.txt"), tokens, path)

    return write


@pytest.mark.parametrize("kind", KINDS)
def test_a_row_for_each_token_holds_all_that_the_conllu_does(suggested, kind):
    path, chosen = suggested(kind)
    header, *rows = load(path)
    assert header[1:5] == ["left", "word", "right", "tag"]
    assert [(row[2], row[4]) for row in rows] == [(each.word, each.tag) for each in chosen]
    assert content(path) == content(suggested("conllu")[0])


@pytest.mark.parametrize("kind", KINDS)
def test_sorting_and_saving_change_nothing_in_the_model(call, suggested, tmp_path, kind):
    path, _ = suggested(kind, 40)
    call("train", path, "-o", tmp_path / "before")
    header, *rows = load(path)
    rows = [header, *sorted(rows, key=lambda row: row[2]), [""] * len(header)]
    save(path, [row[::-1] for row in rows], ";" if kind == "csv" else None)
    call("train", path, "-o", tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("columns", [slice(None), slice(1, 5)])
def test_a_filtered_sheet_gives_just_its_tags(suggested, kind, columns):
    path, _ = suggested(kind, 12)
    header, *rows = load(path)
    rows[0][4], rows[2][4] = " mine ", ""
    save(path, [row[columns] for row in [header, *rows[::2]]])
    assert checked(path) == sorted((row[2], row[4].strip()) for row in rows[::2] if row[4])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_any_words_come_back_as_they_were(toy, tmp_path, kind, seed):
    if kind == "xlsx":
        pytest.importorskip("openpyxl")
    rng, path = random.Random(seed), tmp_path / f"round.{kind}"
    text = [rng.choices(ODD_WORDS, k=rng.choice([1, 2, 40])) for _ in range(20)]
    chosen = toy.suggest(text, 30, path)
    assert checked(path) == sorted((each.word, each.tag) for each in chosen)
    assert [[word for word, _ in s] for s in read_corpus(path)] == text


def test_a_word_that_a_spreadsheet_took_for_a_value_is_restored(toy, tmp_path):
    toy.suggest([["agent", "007", "is", "true", "."]], 5, path := tmp_path / "round.csv")
    before = content(path)
    save(path, [[{"007": "7", "true": "TRUE"}.get(c, c) for c in row] for row in load(path)])
    assert content(path) == before


def test_two_tags_for_one_token_are_refused(suggested):
    path, _ = suggested("csv")
    rows, before = load(path), content(path)
    save(path, [*rows, rows[1]])
    assert content(path) == before
    save(path, [*rows, [*rows[1][:4], "other", *rows[1][5:]]])
    with pytest.raises(TaggerError, match=":7: line 2 gives the same token another tag"):
        checked(path)


def test_a_slip_is_pointed_out_with_its_row(suggested):
    path, _ = suggested("csv", 12)
    rows = load(path)
    rows[1][4], rows[2][4], rows[7][4] = "NOUN", "NOUN", "noun"
    rows[0][6], rows[2][6] = "Raw text", rows[2][6].replace(" ", "\xa0")
    save(path, rows)
    list(corpus := read_corpus(path))
    [note] = corpus.notes
    assert "round.csv:8: the tag 'noun'" in note


def test_a_sentence_too_long_for_a_cell_keeps_its_tags(toy, tmp_path):
    chosen = toy.suggest([[f"w{n}" for n in range(9000)]], 3, path := tmp_path / "round.csv")
    assert max(len(cell) for row in load(path) for cell in row) < 32_767
    assert checked(path) == sorted((each.word, each.tag) for each in chosen)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("column", [0, 2, 3, 5, 6, 7])
def test_a_tag_in_another_column_is_never_dropped_in_silence(suggested, kind, column):
    path, _ = suggested(kind, 12)
    rows = [[*row, ""] for row in load(path)]
    rows[3][column] = next(row[4] for row in rows[1:] if row[4] != rows[3][4])
    save(path, rows)
    with pytest.raises(TaggerError, match=rf"round.{kind}:4: the tag .* is in the column"):
        checked(path)
    rows[3][column] = "NEW"
    save(path, rows)
    list(corpus := read_corpus(path))
    assert any(f"round.{kind}:4: 'NEW'" in note for note in corpus.notes)


@pytest.mark.parametrize("kind", KINDS)
def test_the_next_round_goes_on_from_a_sheet(call, corpora, english, suggested, tmp_path, kind):
    path, first = suggested(kind, 20)
    again = english.suggest(read_corpus(path), 20)
    assert len(again) == 20
    assert {each.word.lower() for each in first}.isdisjoint(each.word.lower() for each in again)
    said = call("train", corpora / "sample-train.conllu", path, "-o", tmp_path / "model").err
    assert f"{path}: took 20 tags" in said
    text = (corpora / "sample.txt").read_text(encoding="utf-8")
    rest = Tagger.load(tmp_path / "model").suggest(text, 999)
    assert len(rest) == len(english.suggest(text, 999)) - 20
