"""Documents, paragraphs and white space in what is written."""

import io
from xml.etree import ElementTree

import conllu
import pytest

from tagger import Tagger, read_corpus
from tagger.errors import CorpusError

TEXT = "  Tom & Jerry  don't\tgo <home>.\nThey\xa0stay.\n\n\nThe end.Nobody came.\r\n\r\nYes.\n"
GERMAN = "# newdoc id = d1\n" + "".join(
    f"{number}\t{word}\t_\t{tag}\t_\t_\t_\t_\t_\t_\n"
    for number, word, tag in [
        (1, "Geh", "VERB"),
        ("2-3", "zum", "_"),
        (2, "zu", "ADP"),
        (3, "dem", "DET"),
        (4, "Arzt", "NOUN"),
    ]
)


@pytest.mark.parametrize("block", [3, 1000])
def test_conllu_spells_out_the_whole_text(tag, small_blocks, block):
    small_blocks(block)
    sentences = conllu.parse(tag("a.txt", TEXT, "conllu", format="text"))
    assert [s.metadata.get("newdoc id") for s in sentences] == ["a.txt", None, None, None, None]
    assert ["newpar" in s.metadata for s in sentences] == [True, False, True, False, True]
    text = ""
    for sentence in sentences:
        covered = 0
        for token in sentence:
            if isinstance(token["id"], tuple):
                covered = token["id"][2]
            elif token["id"] <= covered:
                continue
            misc = token["misc"] or {}
            after = misc.get("SpacesAfter", "" if "SpaceAfter" in misc else " ")
            text += misc.get("SpacesBefore", "") + token["form"] + after
    assert text.replace("\\s", " ").encode().decode("unicode_escape") == TEXT


@pytest.mark.parametrize("block", [3, 1000])
def test_a_folder_becomes_one_xml_document(english, tmp_path, small_blocks, block):
    small_blocks(block)
    for name, content in ("a&b.txt", TEXT), ("c.txt", "Hello there."), ("d.xml", "<p>Hi</p>"):
        (tmp_path / name).write_bytes(content.encode())
    output = io.BytesIO()
    english.tag_files(tmp_path, output, to="vrt")
    texts = ElementTree.fromstring(output.getvalue()).findall("text")
    assert [text.get("id") for text in texts] == ["a&b.txt", "c.txt", "d.xml"]
    assert [len(paragraph.findall("s")) for paragraph in texts[0]] == [2, 2, 1]
    assert b"&amp;\t" in output.getvalue()
    assert b"stay\tVERB\n<g/>\n.\tPUNCT\n" in output.getvalue()


def test_a_rows_other_cells_are_attributes(tag):
    vrt = tag("a.csv", 'id,Star Rating,text\na,"<5>",Good\nb,1,\n', "vrt")
    assert [text.attrib for text in ElementTree.fromstring(vrt)] == [
        {"id": "a", "star_rating": "<5>"},
        {"id": "b", "star_rating": "1"},
    ]


def test_a_multiword_token_is_found_as_it_was_written(tag, rows, tmp_path):
    (tmp_path / "train.conllu").write_text((GERMAN + "\n") * 5)
    german = Tagger.train(read_corpus(tmp_path / "train.conllu"))
    for name, content, doc in ("a.txt", "Geh zum Arzt", "a.txt"), ("a.conllu", GERMAN, "d1"):
        assert '<mwt form="zum">\nzu\tADP\ndem\tDET\n</mwt>\n' in tag(name, content, "vrt", german)
        found = rows(name, content, tagger=german)
        assert [(row["word"], row["token"]) for row in found[1:3]] == [
            ("zu", "zum"),
            ("dem", "zum"),
        ]
        assert found[0]["doc"] == doc


@pytest.mark.parametrize("name", ["out.tsv", "out.vrt", "out.xml"])
def test_a_vertical_file_keeps_its_columns_under_these_extensions(english, tmp_path, name):
    (tmp_path / "a.vert").write_text("Dogs\tx\nbark\ty\n")
    english.tag_files(tmp_path / "a.vert", tmp_path / name)
    assert (tmp_path / name).read_text().startswith("Dogs\tx\tNOUN\n")


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        ("Der Hund läuft schnell nach Hause, weil er hungrig ist und nichts gefunden hat.", True),
        ("Le chien court vite parce qu'il a faim et ne trouve rien dans la maison.", True),
        ("Собака бежит домой.", True),
        ("The phosphorylated kinase binds its substrate, per Okafor and Nguyen.", False),
        ("Okonkwo Adebayo, Siobhan Niamh, Wojciech Szczesny", False),
        ("She said 你好 and left.", False),
    ],
)
def test_another_language_gets_a_note(english, tmp_path, text, noted):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    notes = english.tag_files(tmp_path / "a.txt", io.BytesIO())
    assert any("model's language" in note for note in notes) == noted


@pytest.mark.parametrize(
    "text", ["今天天气很好，我们去公园。", "これはペンです。", "วันนี้อากาศดีมากเลย"]
)
def test_a_script_without_spaces_is_refused_until_it_has_them(tag, text):
    for name, content in ("a.txt", text), ("a.csv", f"text\n{text}\n"), ("a.xml", f"<p>{text}</p>"):
        with pytest.raises(CorpusError, match="--from tokens"):
            tag(name, content)
    assert tag("a.txt", " ".join(text[at : at + 2] for at in range(0, len(text), 2)))
