"""XML in, with the standard library's parser as the judge of what comes out."""

import pickle
import random
from xml.etree import ElementTree

import pytest

from tagger import Tagger
from tagger.decoding import files
from tagger.errors import CorpusError

TEI = """<?xml version="1.0"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0" xml:id="novel">
  <teiHeader>
    <title>A Title &amp; More</title>
  </teiHeader>
  <text><body><!-- not
  this -->
    <head>Chapter One</head>
    <p n="1 &lt; 2">It <emph>is</emph> Tom &amp; <persName>Zoé</persName>.
      <q>Stop. Go</q> home, <hi>n</hi>ow
      <lb/>
      and for ev<lb break="no"/>er.</p>
  </body></text>
</TEI>"""


def outline(vrt):
    return " ".join(line.split("\t")[0] for line in vrt.splitlines() if line != "<g/>")


def elements(xml):
    found = ElementTree.fromstring(xml).iter()
    return [(e.tag, e.attrib) for e in found if e.tag.rpartition("}")[2] not in ("s", "g", "mwt")]


def test_inline_elements_stay_in_their_sentence(tag):
    vrt = tag("inline.xml", "<p>It <emph>is</emph> Tom &amp; Jerry.</p>\n")
    assert (
        outline(vrt)
        == '<text id="inline.xml"> <p> <s> It <emph> is </emph> Tom &amp; Jerry . </s> </p> </text>'
    )


@pytest.mark.parametrize("name", ["a.xml", "unnamed"])
def test_paragraphs_on_lines_of_their_own(tag, name):
    vrt = tag(name, '<text id="a">\n<p>\nIt is fine.\n</p>\n<p>\nWe went.\n</p>\n</text>\n')
    assert (
        outline(vrt)
        == '<text id="a"> <p> <s> It is fine . </s> </p> <p> <s> We went . </s> </p> </text>'
    )


def test_a_novel(tag, rows):
    vrt = tag("a.xml", TEI)
    described = TEI.replace("<text>", '<text id="novel" title="A Title &amp; More">')
    assert elements(vrt) == elements(described)
    assert all(line[0] == "<" or "\t" in line for line in vrt.splitlines())
    assert "A Title &amp; More" in vrt
    assert "<!-- not   this -->" in vrt
    found = rows("a.xml", TEI)
    assert (
        " ".join(row["word"] for row in found)
        == "Chapter One It is Tom & Zoé . Stop . Go home , now and for ever ."
    )
    assert [row["sentence"] for row in found] == list("11222222334444444" + "4")
    assert {row["doc"] for row in found} == {"novel"}
    written = [TEI[int(row["start"]) : int(row["end"])] for row in found]
    assert written[4:9] == ["Tom", "&amp;", "Zoé", ".", "Stop"]


@pytest.mark.parametrize("to", ["vrt", "tei"])
def test_a_chunk_means_the_same_on_another_machine(tag, monkeypatch, to):
    here, tag_chunk = tag("a.xml", TEI, to), files.tag_chunk
    monkeypatch.setattr(
        files, "tag_chunk", lambda job, order: tag_chunk(job, pickle.loads(pickle.dumps(order)))
    )
    assert tag("a.xml", TEI, to) == here


def test_records_are_documents_and_their_fields_are_apart(rows):
    xml = '<all><r id="a"><title>Good</title><by>Jo</by></r><r id="b"><x>We</x> left</r></all>'
    found = [row["doc"] + row["sentence"] + row["word"] for row in rows("a.xml", xml)]
    assert found == ["a1Good", "a2Jo", "b1We", "b1left"]


def test_the_files_own_sentences_are_kept(tag):
    vrt = tag("a.xml", "<text><s n='1'>Go. Now.</s> Then</text>")
    assert outline(vrt) == '<text> <s n="1"> Go . Now . </s> <s> Then </s> </text>'


def random_element(rng, depth=0):
    scraps = ["The cat", " sat. ", "We don't", " ", "\n", "é", "&lt;", ". It", "<lb/>", "<!--c-->"]
    parts = [
        random_element(rng, depth + 1) if depth < 4 and rng.random() < 0.35 else rng.choice(scraps)
        for _ in range(rng.randint(0, 7))
    ]
    name = rng.choice(["p", "hi", "hi", "odd", "div", "text"]) if depth else "text"
    return f'<{name} id="{rng.randint(0, 99)}">{"".join(parts)}</{name}>'


@pytest.mark.parametrize("seed", range(40))
def test_any_nesting_is_kept_however_the_file_arrives(tag, rows, small_blocks, seed):
    xml = random_element(random.Random(seed))
    vrt, found = tag("a.xml", xml), rows("a.xml", xml)
    assert elements(vrt) == elements(xml)
    words = [line.split("\t")[0] for line in vrt.splitlines() if "\t" in line]
    text = "".join("".join(ElementTree.fromstring(xml).itertext()).split())
    assert "".join(words).replace("&lt;", "<") == text
    for row in found:
        written = xml[int(row["start"]) : int(row["end"])]
        assert written == row["word"] or "<" in written or "&" in written
    small_blocks(11)
    assert (tag("a.xml", xml), rows("a.xml", xml)) == (vrt, found)


def test_one_long_block_streams(tag, rows, small_blocks, monkeypatch):
    xml = "<text>" + "The café <hi>is</hi> open. We went home.\n" * 60 + "</text>"
    whole = tag("a.xml", xml), rows("a.xml", xml)
    small_blocks(100)
    monkeypatch.setattr("tagger.formats.markup.parser.EXTRACT_CHARACTERS", 20)
    assert (tag("a.xml", xml), rows("a.xml", xml)) == whole


def test_declared_encodings_and_entities(rows):
    xml = '<?xml version="1.0" encoding="ISO-8859-1"?>'
    xml += '<!DOCTYPE p SYSTEM "p.dtd" [<!ENTITY w "Zoé">]><p>&w; café &mdash; ok</p>'
    for options in {}, {"encoding": "latin-1"}:
        assert [row["word"] for row in rows("a.xml", xml.encode("latin-1"), **options)] == [
            "Zoé",
            "café",
            "—",
            "ok",
        ]


LEVELS = [f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)]


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("<a>\n<b>\n</a>", "a.xml:3: the XML is malformed"),
        ("<a>\nTom & Jerry</a>", "a.xml:2: the XML is malformed"),
        ("<a>cut", "a.xml:1: the XML is malformed"),
        (f'<!DOCTYPE a [<!ENTITY e0 "ha">{"".join(LEVELS)}]><a>&e9;</a>', "may expand"),
        (f'<!DOCTYPE a [{"".join(LEVELS[::-1])}<!ENTITY e0 "ha">]><a>&e9;</a>', "may expand"),
        (f'<!DOCTYPE a [<!ENTITY e "{"ha " * 9000}">]><a>{"&e;" * 9000}</a>', "many times"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', "never read"),
    ],
    ids=range(7),
)
def test_refusals(tag, tmp_path, xml, message):
    (tmp_path / "other.txt").write_text("private")
    with pytest.raises(CorpusError, match=message):
        tag("a.xml", xml)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xml", "<TEI><p>我们去<placeName>北京</placeName>大学<note>好</note>。</p></TEI>"),
        ("a.html", "<p>我们去<a>北京</a>大\r\n学。"),
        ("a.csv", 'text\n"我们去北京大\n学。"\n'),
    ],
)
def test_chinese_gains_no_spaces(tag, name, content):
    texts = "我们 去 北京 大学 。", "大学 好 。", "北京 好 。", "我们 去 大学 。"
    model = Tagger.train([[(word, "X") for word in text.split()] for text in texts] * 10)
    assert tag(name, content, "tokens", model).startswith(texts[0])
    assert tag(name, content, "text", model).startswith("我们去北京大学。")
