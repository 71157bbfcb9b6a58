"""Files that once lost, fused or mistook words, and others of their kinds."""

import io
import json
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tagger import TaggerError, read_corpus

CASES = Path(__file__).parent / "cases"


def case(name):
    [path] = CASES.glob(f"*/{name}")
    return name, path.read_bytes()


@pytest.fixture
def told(rows):
    """Each sentence as its document's name, a colon and its words."""

    def run(*file, **options):
        sentences = {}
        for row in rows(*file, **options):
            sentences.setdefault((row["doc"], row["sentence"]), []).append(row["word"])
        return [f"{doc}: {' '.join(words)}" for (doc, _), words in sentences.items()]

    return run


@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        (case("survey-form.csv"), {}, ["9: The phone is great .", "10: I did not like it ."]),
        (case("token.csv"), {"text_column": "review"}, ["1: I sat on the bank ."]),
        (case("dup-id.csv"), {}, ["1: Great phone", "1#2: Bad one"]),
        (
            case("blank-id.csv"),
            {},
            ["1: Great phone", "1#2: Bad one", "3: Third one", "3#4: Fourth one"],
        ),
        (case("one-column.csv"), {}, ["1: Great phone ; I love it", "2: Bad , sad one"]),
        (case("title-two-cells.csv"), {}, ["1: Great phone it is", "2: Bad one here it is"]),
        (case("sep-pipe.csv"), {}, ["1: Great phone it is"]),
        (case("token-note.csv"), {}, ["token-note.csv: We left"]),
        (
            case("no-header.tsv"),
            {"text_column": 2},
            ["1: See you at six .", "2: You won a prize ."],
        ),
        (case("array.json"), {}, ["1: Great phone", "2: Bad one"]),
        (case("token-objects.jsonl"), {}, ["1: We left ."]),
        (("a.csv", "id,text\na,x\na#3,y\na,z\n"), {}, ["a: x", "a#3: y", "a#3#3: z"]),
        (("a.csv", "word,text\nbank,On a bank\nrun,We run\n"), {}, ["1: On a bank", "2: We run"]),
        (
            ("a.csv", "word,text\nWe,We run up\nrun,We run up\nup,We run up\n"),
            {},
            ["a.csv: We run up"],
        ),
        (("a.csv", "sentence,word\n1,We\n1,left\n2,Go\n"), {}, ["a.csv: We left", "a.csv: Go"]),
        (("a.csv", "text,pos\nWe,PRON\nrun,VERB\n"), {}, ["a.csv: We run"]),
        (("a.csv", "Report,,\nid,stars,Text\n7,1,Good one\n"), {}, ["7: Good one"]),
        (("a.tsv", 'sentence\tword\tnote\n1\tWe\t"a\nb"\n1\tleft\t\n'), {}, ["a.tsv: We left"]),
        (
            ("a.tsv", "ham\tOk\nspam\tWin now\nham\tBye\n"),
            {"text_column": 2},
            ["1: Ok", "2: Win now", "3: Bye"],
        ),
        (("a", '[{"text":"a b"},\n{"text":"c"}]'), {}, ["1: a b", "2: c"]),
        (("a.json", '{"text":"a b"}\n{"text":"c"}\n'), {}, ["1: a b", "2: c"]),
        (("a.jsonl", '[{"text": "a"}]'), {}, ["1: a"]),
        (("a.jsonl", '{"text": "a b", "tokens": [1, 2]}'), {}, ["1: a b"]),
        (("a.jsonl", '{"text": "a b", "tokens": []}'), {}, ["1: a b"]),
        (("a.jsonl", '{"text": "a b", "tokens": ["x9"]}'), {"text_column": "text"}, ["1: a b"]),
        (("a.tsv", "sep=|\nid|text\n1|Go on\n"), {}, ["1: Go on"]),
        (("a.csv", "id,X,TEXT\n1,2,Go on\n"), {}, ["1: Go on"]),
        (("a.json", " [ ]\n"), {}, []),
        (
            ("a.json", '[{"tokens": ["a", "b"]}, {"tokens": ["c"]}]'),
            {},
            ["a.json: a b", "a.json: c"],
        ),
        (("a.jsonl", json.dumps({"html": "x" * 80_000, "text": "Hi"})), {}, ["1: Hi"]),
        (
            ("a.jsonl", '{"tokens": 2, "n": "\\ud83d", "k": 5, "text": "Hi"}'),
            {"id_column": "k"},
            ["5: Hi"],
        ),
        (
            case("fused-records.xml"),
            {},
            ["fused-records.xml: Export of reviews", "a: Good phone", "b: Bad phone"],
        ),
        (("a.xml", '<x><all><r id="1">a</r><r id="1">b</r></all></x>'), {}, ["1: a", "1#2: b"]),
        (("a.xml", '<q>I met <name id="n">Tom</name> there</q>'), {}, ["a.xml: I met Tom there"]),
    ],
)
def test_documents_and_their_words(told, file, options, expected):
    assert told(*file, **options) == expected


def tei(body):
    return "a.xml", f"<TEI><text><body>{body}</body></text></TEI>"


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (case("app.xml"), "Chess Pro | A great game to play ."),
        (case("quiz-choice.xml"), "Pick one . | The first answer . | The second answer ."),
        (case("style-script.xml"), "Big news | The tone is formal . | He enters the room ."),
        (case("footnote.xml"), "See 1984 12 the dog 3 and cat 4 ."),
        (case("leading-inline.xml"), "Tom Lee went home ."),
        (case("underline.xml"), "Some underlined words ."),
        (case("tei-verse.xml"), "The river ran below the hill and turned the old mill ."),
        (case("tei-w.xml"), "The dog barks ."),
        (case("tei-subst.xml"), "He walked home ."),
        (case("tei-hyphen.xml"), "The parliament met today ."),
        (case("tei-page.xml"), "A beautiful day , here and now ."),
        (case("tei-note.xml"), "The king left the city at dawn . | Louis died in 1715 ."),
        (case("utf16.xml"), "café here"),
        (("a.html", "Title<br>\n<br/>so on</p>it <del>is</del>was"), "Title | so on | it is was"),
        (("a.html", "<p>we\n\nleft<pre>a\n\nb</pre>"), "we left | a | b"),
        (case("page.html"), "Hello there . | Bye now ."),
        (
            ("a.xml", "<r>He <del>ran</del><add>walked</add> to <n>Tom</n>'s.</r>"),
            "He ran walked to Tom 's .",
        ),
        (
            ("a.xml", '<?xml version="1.0" encoding="Shift_JIS"?><p>a の b</p>'.encode("sjis")),
            "a の b",
        ),
        (tei("<p><forename>Jo</forename><surname>Lee</surname> <hi>l</hi>eft</p>"), "Jo Lee left"),
        (tei("<p>a <choice>\n<sic>teh</sic>\n<corr>the</corr>\n</choice>m b</p>"), "a tehm b"),
        (
            tei('<p>Anglo-<lb break="no"/>Saxon wa¬\n<lb/>ter<fw>7</fw>jug</p>'),
            "Anglo - Saxon water jug",
        ),
        (
            tei('<p>in 1984<hi rend="sup">2</hi> on the 1<hi rend="sup">st</hi></p>'),
            "in 1984 2 on the 1st",
        ),
        (tei("<lg><l>We<note><p>A</p><p>B</p></note></l><l>left</l></lg>"), "We left | A | B"),
        (tei("<p><w>New York</w> <w>won</w>! <w>Yes</w></p>"), "New York won ! | Yes"),
        (
            (
                "a.htm",
                "<head><style>p{}</style><body><ul><li>AT&T<li><a>Home</a><a>Shop</a></ul>caf&eacute",
            ),
            "AT&T | Home Shop | café",
        ),
        (
            ("a", "<!doctype html><p><b>T</b>he <script>a<b</script>end</i><p>x &lt; y"),
            "The end | x < y",
        ),
        (("a.html", '<meta charset="windows-1252"><p>café'.encode("cp1252")), "café"),
    ],
)
def test_the_text_of_markup(tag, file, expected):
    lines = map(json.loads, tag(*file, "jsonl").splitlines())
    assert " | ".join(" ".join(line["tokens"]) for line in lines) == expected
    ElementTree.fromstring(tag(*file, "vrt"))


def zipped(member):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(member, "<a/>")
    return file.getvalue()


DEFAULTS = f'<!DOCTYPE r [<!ATTLIST e a CDATA "{"x" * 100_000}">]><r>{"<e/>" * 3_000}</r>'


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        (case("token.csv"), {}, "--text-column: id, token, review"),
        (case("short-row.csv"), {}, "short-row.csv:3: the header has 3 columns, and this row 1"),
        (case("extra-cell.csv"), {}, "extra-cell.csv:2: the header has 3 columns, and this row 4"),
        (case("subtitles.srt"), {}, "subtitles.*--from text"),
        (case("ffff.csv"), {"to": "vrt"}, "ffff.csv:2: the word .* vrt"),
        (case("attr-entity.xml"), {}, "attr-entity.xml:1: the entity &foo;"),
        (case("tweet_id.csv"), {"keep_columns": "stars"}, "'stars'; choose from tweet_id, airline"),
        (case("tweet_id.csv"), {"keep_columns": "airline", "to": "conllu"}, "no room for kept"),
        (case("array.json"), {"id_column": "key"}, '"key".*--id-column.*: id, text'),
        (case("ffff.csv"), {"to": "tei"}, "ffff.csv:2: the word .* tei"),
        (
            ("a.txt", "Hi."),
            {"keep_columns": "a", "format": "text"},
            "--keep-columns are for a table",
        ),
        (("a.txt", case("subtitles.srt")[1]), {}, "subtitles.*--from text"),
        (("a.csv", "tokens,tags\n['Go'],['VERB']\n"), {}, "hold lists.*jsonl"),
        (("a.csv", "text\n\"['We', 'left']\"\n"), {}, "hold lists.*jsonl"),
        (("a.csv", "id,form,answer\n1,web,yes\n"), {}, "--text-column"),
        (("a.csv", "id,text,\n1,Great, cheap\n"), {}, "a.csv:2: the header has 2 columns"),
        (
            ("a.csv", 'word,tag,note\nWe,X,"a\nb"\n,Y,\n'),
            {"word_column": 1},
            "a.csv:4: the word is empty",
        ),
        (("a.csv", "sentence,tag\n1,NOUN\n1,VERB\n"), {}, "--word-column"),
        (("a.csv", "sentence,form\nI like it.,web\nBad one.,app\n"), {}, "--text-column"),
        (("a.csv", "form,tag,answer\nweb,a,Good\napp,b,Not so\nweb,a,\n"), {}, "--text-column"),
        (("a.csv", "id,kind,body\n\nr1,text,Hi you\n\nr2,url,Bye\n"), {}, "--text-column"),
        (("a.csv", "word,tag\nWe,X\nleft\n"), {}, "a.csv:3: the header has 2 columns"),
        (("a.tsv", "pos\tGreat phone\nneg\tBad\n"), {"text_column": 2}, "a header or a document"),
        (("a.json", '[\n{"text": "a"},\n{"text": "b"'), {}, "a.json:3: not a JSON array"),
        (("a.json", '[{"text": "a"},\n\n{"body":\n"b"}]'), {}, 'a.json:3: "text" is missing'),
        (("a.json", '{\n"data": []\n}'), {}, "a.json:1: not a JSON array of objects"),
        (("a.jsonl", '{"text": "a b", "tokens": ["x9"]}'), {}, "--text-column text or --word"),
        (("a.json", '["a", "b"]'), {}, "a.json:1: not a JSON array of objects"),
        (("a.json", '[{"text": "a"}] [{"text": "b"}]'), {}, "a.json:1: not a JSON array"),
        (("a.xml", DEFAULTS), {}, "a.xml:1: .*many times its size"),
        (("a.pdf", b"%PDF-1.7\n\0\xff"), {}, "a.pdf: is a PDF file"),
        (("a.docx", zipped("word/document.xml")), {}, "a.docx: is a Word document"),
        (("a.xls", b"\xd0\xcf\x11\xe0\0"), {}, "a.xls: is an old Excel workbook"),
        (("a.xlsx", zipped("other")), {}, "a.xlsx: cannot read"),
        (("a.parquet", b"PAR1\x15\0"), {}, "a.parquet: cannot read"),
    ],
)
def test_doubt_and_damage_are_errors(tag, file, options, message):
    with pytest.raises(TaggerError, match=message):
        tag(*file, **options)


@pytest.mark.parametrize(
    ("name", "to"),
    [("a.docx", None), ("a.json", None), ("a.html", None), ("a.xlsx", "csv"), ("a.csv", "xlsx")],
)
def test_an_extension_that_cannot_be_honoured(english, tmp_path, name, to):
    with pytest.raises(TaggerError, match=f"{name}: cannot write"):
        english.tag_files(CASES / "tables" / "m1.csv", tmp_path / name, to=to)
    assert not [*tmp_path.iterdir()]


def test_the_rows_of_two_tables_stay_apart(english, tmp_path):
    english.tag_files(
        [CASES / "tables" / "m1.csv", CASES / "tables" / "m2.csv"], tmp_path / "a.csv"
    )
    assert "\nm2.csv:1,1,Bad," in (tmp_path / "a.csv").read_text(encoding="utf-8")
    assert list(map(len, read_corpus(tmp_path / "a.csv"))) == [2, 2]


def test_the_command_keeps_the_users_columns(cli):
    options = "--id-column", "tweet_id", "--keep-columns", "airline,text"
    lines = cli("tag", CASES / "tables" / "tweet_id.csv", *options).stdout.splitlines()
    assert lines[0] == "doc,sentence,word,tag,start,end,airline,text"
    assert lines[3] == "900000000000000202,1,Bad,ADJ,0,3,Bluejay,Bad seats"


@pytest.mark.parametrize(
    "file",
    [("a.csv", "tag,n,text\n=x,,Hi\n"), ("a.jsonl", '{"tag": "=x", "n": null, "text": "Hi"}')],
)
def test_a_kept_column_takes_no_name_of_ours(rows, file):
    [row] = rows(*file, keep_columns=["n", "tag"])
    assert (row["tag"], row["n"], row["input_tag"]) == ("INTJ", "", "'=x")


def test_the_text_and_numbered_columns_can_be_kept(rows):
    assert rows("a.jsonl", '{"text": "Hi"}', keep_columns="text")[0]["text"] == "Hi"
    assert rows(*case("no-header.tsv"), text_column=2, keep_columns="1")[0]["1"] == "ham"


def test_fields_whose_names_become_alike_in_vrt(tag):
    [text] = ElementTree.fromstring(tag("a.csv", "a b,a_b_3,A-B,text\n1,2,3,Hi\n", "vrt"))
    assert text.attrib == {"id": "1", "a_b": "1", "a_b_3": "2", "a_b_3_3": "3"}


def test_a_users_member_is_never_overwritten(tag):
    first = json.loads(tag(*case("members.jsonl"), request={"confidence": True}).split("\n")[0])
    kept = first["input_tags"], first["input_doc"], first["input_confidence"]
    assert kept == (["promo", "tech"], "a.pdf", 0.3)
    assert (first["doc"], len(first["tags"]), len(first["confidence"])) == ("1", 3, 3)


@pytest.mark.parametrize(
    "members",
    [
        {"tags": ["promo"], "confidence": 0.3, "lemma": "go"},
        {"tags": ["B-PER", "O"], "confidence": [0.9, 0.8]},
        {"tags": [3, 0], "guessed": True},
    ],
)
def test_a_sentences_members_outlast_any_number_of_taggings(tag, members):
    request = {"confidence": True, "layers": ["lemma"]}
    once = tag(
        "a.jsonl", json.dumps({"tokens": ["We", "left"], **members}), "jsonl", request=request
    )
    assert {name: json.loads(once)[f"input_{name}"] for name in members} == members
    assert tag("b.jsonl", once, "jsonl", request=request) == once
    assert "confidence" not in json.loads(tag("b.jsonl", once, "jsonl"))


@pytest.mark.parametrize("block", [20, 100_000])
def test_repeated_ids_in_a_corpus(told, small_blocks, block):
    small_blocks(block)
    marks = "# newdoc id = a", "# newdoc id = a", "# newdoc", "# newdoc"
    content = "".join(f"{mark}\n1\tGo" + "\t_" * 8 + "\n\n" for mark in marks)
    assert told("b.conllu", content) == ["a: Go", "a#2: Go", "b.conllu: Go", "b.conllu#4: Go"]


def test_any_mixture_of_files_becomes_tei(english, tmp_path, small_blocks):
    small_blocks(20)
    files = {
        "a.txt": "We can't go.\n\nYou & I can. It is late.",
        "b.xml": "<TEI><text><p>Go <hi>on</hi></p></text></TEI>",
        "c.csv": "id,text\n<1>,Good one\n2,\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content, encoding="utf-8")
    english.tag_files([tmp_path / name for name in files], tmp_path / "out.xml")
    root = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert [title.text for title in root.iterfind(".//{*}title")] == ["a.txt", "<1>", "2"]
    texts = ["".join(s.itertext()).strip() for s in root.iterfind(".//{*}s")]
    assert texts == ["We can't go.", "You & I can.", "It is late.", "Go on", "Good one"]
    first = next(iter(read_corpus(tmp_path / "out.xml")))
    assert first == english.tag(["We", "ca", "n't", "go", "."])


def test_a_long_member_is_not_copied_without_end(tag):
    line = json.dumps({"html": "x" * 80_000, "text": "It works. " * 3_000})
    first, *others = tag("a.jsonl", line).splitlines()
    assert len(json.loads(first)["html"]) == 80_000
    assert len(others) == 2_999 and max(map(len, others)) < 200


def test_an_entity_in_an_attribute(tag):
    xml = case("attr-entity.xml")[1].replace(b"&foo;", b"&amp; &#65;")
    assert ElementTree.fromstring(tag("a.xml", xml))[0].get("title") == "café & A"


def test_xml_without_text_gets_a_note(english):
    [note] = english.tag_files(CASES / "xml" / "attr-only.xml", io.BytesIO())
    assert "no text was found" in note


def test_an_entity_in_a_tweet_is_one_token(rows):
    found = rows("a.csv", "text\nfish &amp; chips &#34;now&#34;\n")
    assert [row["word"] for row in found] == ["fish", "&amp;", "chips", "&#34;", "now", "&#34;"]
    assert found[1]["tag"] == "CCONJ"


def test_vrt_from_tei_suits_the_corpus_workbench(tag, tmp_path):
    titles = "<titleStmt><title>A <hi>Tale</hi></title><author>Jo</author><author>Al</author>"
    rest = (
        f"</titleStmt><p>{'long é ' * 20_000}</p><!--{'c' * 70_000}-->"
        + "<change>x</change>" * 5_000
    )
    xml = f'<TEI xml:id="n1"><teiHeader>{titles}{rest}</teiHeader><text><p>Hi</p></text></TEI>'
    vrt = tag("a.xml", xml)
    assert max(len(line.encode()) for line in vrt.split("\n")) < 65_534
    header, text = ElementTree.fromstring(vrt)
    assert text.attrib == {"id": "n1", "title": "A Tale", "author": "Jo; Al"}
    assert header.findtext("p").replace("\n", "") == "long é " * 20_000
    (tmp_path / "a.vrt").write_text(vrt, encoding="utf-8")
    assert list(read_corpus(tmp_path / "a.vrt")) == [[("Hi", "INTJ")]]
