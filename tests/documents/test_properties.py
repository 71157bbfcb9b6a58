"""From every source of documents, each character of the text comes out once and in order."""

import csv
import html
import io
import json
import random
from xml.etree import ElementTree

import openpyxl
import pyarrow.parquet
import pytest

from tagger import TaggerError, read_corpus

SCRAPS = ["The cat", " sat. ", "We don't", " ", "\n", "\n\n", "é", "😀", '"', ",", ";", "\t", "|"]
SCRAPS += ["<", "&", "&amp;", "=1", "007", "text", "{", "]", "\\", "'", "?! It"]


def letters(texts):
    return "".join("".join(texts).split())


def random_texts(rng):
    return ["".join(rng.choices(SCRAPS, k=rng.randint(0, 8))) for _ in range(rng.randint(1, 12))]


def delimited(rows, delimiter):
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
    return file.getvalue()


def workbook(rows):
    sheet = (book := openpyxl.Workbook()).active
    for row in rows:
        sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def objects(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(objects(rows)), file := io.BytesIO())
    return file.getvalue()


def elements(template, rows):
    return "".join(template.format(html.escape(row["text"])) for row in objects(rows))


SOURCES = {
    "a.csv": lambda rows: delimited(rows, ","),
    "b.csv": lambda rows: delimited(rows, ";"),
    "a.tsv": lambda rows: delimited(rows, "\t"),
    "a.jsonl": lambda rows: "\n".join(map(json.dumps, objects(rows))),
    "a.json": lambda rows: json.dumps(objects(rows), indent=1, ensure_ascii=False),
    "a.xlsx": workbook,
    "a.parquet": parquet,
    "a.lines": lambda rows: "\n".join(row["text"] for row in objects(rows)),
    "a.html": lambda rows: elements("<p class=a>{}", rows),
    "a.xml": lambda rows: f"<all>{elements('<app><del>{}</del></app>', rows)}</all>",
    "a.tei": lambda rows: f"<TEI><text>{elements('<l>{}</l>', rows)}</text></TEI>",
}


@pytest.mark.parametrize("name", SOURCES)
def test_no_character_is_lost(tag, small_blocks, name):
    rng, refused = random.Random(name), 0
    for _ in range(40):
        texts = random_texts(rng)
        columns = {"id": rng.choices("ab", k=12), "text": texts, "form": random_texts(rng) * 12}
        names = rng.sample(list(columns), 3)
        names = [name for name in names if name == "text" or rng.random() < 0.7]
        rows = [names, *([columns[name][n] for name in names] for n in range(len(texts)))]
        small_blocks(rng.choice([9, 100, 100_000]))
        format = "lines" if name == "a.lines" else None
        try:
            output = tag(name, SOURCES[name](rows), "jsonl", format=format)
        except TaggerError:
            refused += 1
        else:
            words = (
                word for line in output.split("\n")[:-1] for word in json.loads(line)["tokens"]
            )
            assert letters(words) == letters(texts), rows
    assert refused <= 2


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.json"])
def test_a_damaged_file_loses_nothing_unless_it_is_refused(tag, name):
    rng, refused = random.Random(name), 0
    texts = [f"word{n} and other{n}" for n in range(4)]
    whole = SOURCES[name]([["text", "n"], *([text, ""] for text in texts)])
    for _ in range(150):
        at = rng.randrange(whole.index("word"), len(whole))
        content = whole[:at] + rng.choice('",\t\n{]') + whole[at:]
        try:
            lines = tag(name, content, "jsonl").split("\n")[:-1]
        except TaggerError as error:
            assert name in str(error)
            refused += 1
        else:
            found = letters(word for line in lines for word in json.loads(line)["tokens"])
            assert "".join(filter(str.isalnum, found)) == letters(texts), content
    assert 0 < refused < 150


TEI_SCRAPS = ["The cat", " sat. ", "We don't", " ", "\n", "é", "&lt;", ". It", "<!--c-->", "<lb/>"]
TEI_SCRAPS += [
    '<pb break="no"/>',
    "<fw>7</fw>",
    "<del>no</del>",
    "<![CDATA[a<]]>",
    "du ",
    "<w>x</w> y",
]


def random_tei(rng, depth=0):
    parts = [
        random_tei(rng, depth + 1) if depth < 4 and rng.random() < 0.35 else rng.choice(TEI_SCRAPS)
        for _ in range(rng.randint(0, 7))
    ]
    name = rng.choice(["p", "hi", "hi", "name", "l", "note", "choice", "s"]) if depth else "p"
    if name == "choice":
        return f"<choice>\n<sic>{''.join(parts)}</sic> <corr>no</corr></choice>"
    return f"<{name}>{''.join(parts)}{'' if depth else ' and a few more words'}</{name}>"


@pytest.mark.parametrize("seed", range(4))
def test_tei_keeps_its_text_and_reads_back(tag, tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    for _ in range(30):
        xml = f"<TEI>{random_tei(rng)}</TEI>"
        monkeypatch.setattr("tagger.formats.markup.parser.EXTRACT_CHARACTERS", 10**6)
        output, lines = tag("a.xml", xml, "tei"), tag("a.xml", xml, "jsonl").splitlines()
        before, after = ElementTree.fromstring(xml), ElementTree.fromstring(output)
        assert "".join(after.itertext()) == "".join(before.itertext())
        own = [
            [e.tag for e in root.iter() if e.tag not in ("s", "w", "pc")]
            for root in (before, after)
        ]
        assert own[0] == own[1]
        ElementTree.fromstring(tag("a.xml", xml, "vrt"))
        (tmp_path / "out.xml").write_text(output, encoding="utf-8")
        pairs = [
            pair
            for s in map(json.loads, lines)
            for pair in zip(s["tokens"], s["tags"], strict=True)
        ]
        read = [pair for sentence in read_corpus(tmp_path / "out.xml") for pair in sentence]
        assert sorted(read, key=str) == sorted(pairs, key=str), xml
        monkeypatch.setattr("tagger.formats.markup.parser.EXTRACT_CHARACTERS", 40)
        in_pieces = ElementTree.fromstring(tag("a.xml", xml, "tei"))
        assert "".join(in_pieces.itertext()) == "".join(before.itertext())
        ElementTree.fromstring(tag("a.xml", xml, "vrt"))


@pytest.mark.parametrize("name", SOURCES)
def test_damage_gives_a_result_or_our_own_error(tag, name):
    rng = random.Random(name)
    inserts = [
        b"",
        b"\0",
        b"\xff",
        b"\r",
        b"\n",
        b'"',
        b"<",
        b"&#0;",
        b"</p>",
        b"<![x",
        b"\xef\xbb\xbf",
    ]
    whole = SOURCES[name]([["id", "text"], ["a", "We don't. It"], ["b", "é <b>"]])
    for _ in range(40):
        data = bytearray(whole.encode() if isinstance(whole, str) else whole)
        at = rng.randrange(len(data))
        data[at : at + rng.choice([0, 1, 9, 999])] = rng.choice(inserts)
        to = rng.choice(["csv", "jsonl", "vrt", "conllu", "tei"])
        try:
            output = tag(name, bytes(data), to)
        except TaggerError as error:
            assert name in str(error)
        else:
            assert (
                to not in ("vrt", "tei") or not output or ElementTree.fromstring(output) is not None
            )
