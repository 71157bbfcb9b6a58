"""Tagged corpora as they come."""

import csv
import io
import sys
from pathlib import Path

import pytest

from tagger import Tagger, TaggerError, read_corpus
from tagger.corpus.lexicon import read_lexicon

CASES = Path(__file__).parent / "cases" / "corpora"
BAKERY = [
    [("The", "DET"), ("baker", "NOUN"), ("opens", "VERB"), ("early", "ADV"), (".", "PUNCT")],
    [("We", "PRON"), ("buy", "VERB"), ("warm", "ADJ"), ("bread", "NOUN"), (".", "PUNCT")],
]
NAMES = """oneperline.txt nobreaks.tt idfirst.tsv vrtheader.vrt extracols.conllup docstart.txt
    mixedcase.txt markup.pos table.csv""".split()  # noqa: SIM905


def rows(sentences, row, gap="\n"):
    """`row` is a template for the word w, the tag t, and the numbers s and n, from 1."""
    return "".join(
        "".join(row.format(w=w, t=t, s=s, n=n) + "\n" for n, (w, t) in enumerate(sentence, 1)) + gap
        for s, sentence in enumerate(sentences, 1)
    )


def tag(tagger, source, **options):
    tagger.tag_files(source, output := io.BytesIO(), **options)
    return output.getvalue().decode()


@pytest.fixture(scope="module")
def sample(samples):
    return [list(sentence) for sentence in read_corpus(samples / "sample-train.conllu")]


@pytest.mark.parametrize("name", NAMES)
def test_each_layout_gives_the_same_sentences(english, name):
    sentences = read_corpus(CASES / name)
    assert [[(word, tag.upper()) for word, tag in pairs] for pairs in sentences] == BAKERY
    words = "The baker opens early .\nWe buy warm bread .\n"
    assert tag(english, CASES / name, to="tokens") == words


@pytest.mark.parametrize(
    ("name", "header", "row", "gap", "options"),
    [
        ("a.tsv", "word\tPOS\n", "{w}\t{t}", "\n", {}),
        ("a", "Token\tLemma\tUPOS\n\n", "{w}\tx\t{t}", "\n", {}),
        ("a.tsv", "My corpus\n\ntag\tword\n", "{t}\t{w}", "\n", {}),
        (
            "a.tsv",
            "Wortart\tWort\n",
            "{t}\t{w}",
            "\n",
            {"column": "Wortart", "word_column": "Wort"},
        ),
        ("a.tsv", "", "{t}\t{w}", "\n", {"column": 1, "word_column": 2}),
        ("a.tsv", "", "{w}\t\t{t}", "\n", {}),
        ("a.tsv", "", "{w}\t{w}\t{t}", "\n", {"column": 3}),
        ("a", "", "{n}\t{w}\t{t}", "", {}),
        ("a", "", "{s}\t{n}\t{w}\t{t}", "", {}),
        ("a", "", "{s}\t{w}\t{t}", "", {}),
        ("a.tsv", "sent_id\tform\tupos\n", "s{s}\t{w}\t{t}", "", {}),
        ("a", "", "{w} {t} O", "\n", {}),
        ("a", "", "{w}_{t}", "\n", {}),
        ("a", "", "{w}/{t}", "\n", {}),
        ("a", "# global.columns = FORM UPOS\n", "{w}\t{t}", "\n", {}),
        ("a", "# global.columns = UPOS FORM ID\n", "{t}\t{w}\t{n}", "\n", {}),
        ("a", "# global.columns = ID FORM X:Y\n", "{n}\t{w}\t{t}", "\n", {"column": "X:Y"}),
        ("a", "# sent_id = 1\n", "{n}\t{w}\t{t}", "\n", {"format": "vertical"}),
    ],
)
@pytest.mark.parametrize("block", [61, 100_000])
def test_columns_and_sentence_ends(
    read, sample, monkeypatch, name, header, row, gap, options, block
):
    monkeypatch.setattr("tagger.corpus.sources.BLOCK_BYTES", block)
    assert read(header + rows(sample[:30], row, gap), name, **options) == sample[:30]


@pytest.mark.parametrize("row", ["{w}\t{t}", "{w}/{t}"])
@pytest.mark.parametrize("block", [5, 100_000])
@pytest.mark.parametrize("end", ["", "\n\n"])
def test_unmarked_sentences_end_at_their_punctuation(read, monkeypatch, row, block, end):
    monkeypatch.setattr("tagger.corpus.sources.BLOCK_BYTES", block)
    quoted = [("(", "PUNCT"), ("Why", "ADV"), ("?", "PUNCT"), ("!", "PUNCT"), (")", "PUNCT")]
    sentences = [BAKERY[0], quoted, BAKERY[1]] * 3
    assert read(rows(sentences, row, "") + end) == sentences


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    ("name", "delimiter"),
    [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t"), ("a.tsv", ";"), ("a", ",")],
)
@pytest.mark.parametrize("header", [True, False])
def test_tables_from_the_csv_library(read, sample, name, delimiter, quoting, header):
    odd = [('"', "PUNCT"), (",", "PUNCT"), (";", "PUNCT"), ('a"b', "X"), ("1,5", "NUM")]
    sentences = [*sample[:40], odd]
    table = csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting)
    table.writerows([("Sentence", "Word", "POS")] * header)
    table.writerows((n, *pair) for n, sentence in enumerate(sentences, 1) for pair in sentence)
    assert read(text.getvalue(), name) == sentences


def test_a_header_that_returns_in_joined_files_is_no_token(read):
    assert read(("word\tPOS\n" + rows(BAKERY, "{w}\t{t}")) * 2) == BAKERY * 2


def test_tagging_in_place_names_the_new_column(english, save):
    path = save("word\tPOS\r\n" + rows(BAKERY[1:], "{w}\tX\r"), "a.tsv")
    output = tag(english, path)
    assert output.startswith("word\tPOS\ttag\r\nWe\tX\tPRON\r\n")
    assert list(read_corpus(save(output, "b.tsv"), column="tag")) == BAKERY[1:]
    assert "word ref lemma pos tag -->" in tag(english, CASES / "vrtheader.vrt")


def test_conllu_plus_is_read_and_filled_by_its_own_order(english, save):
    path = CASES / "reordered.conllup"
    assert list(read_corpus(path)) == [[("Dogs", "NOUN"), ("bark", "VERB")]]
    blank = path.read_text().replace("NOUN", "_")
    assert "1\tDogs\tNOUN\tdog\t_" in tag(english, save(blank))
    with pytest.raises(TaggerError, match="corpus:5: the columns change"):
        list(read_corpus(save(blank + (CASES / "extracols.conllup").read_text())))


@pytest.mark.parametrize(
    ("late", "message"),
    [("dog NOUN", "a space where"), ("dog\t\tNOUN", "more tabs")],
)
def test_a_mistyped_row_is_refused_with_its_line(read, late, message):
    with pytest.raises(TaggerError, match=f"corpus:1201: .*{message}"):
        read(rows(BAKERY * 100, "{w}\t{t}") + late + "\n")


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "id,review\nr1,Great phone\nr2,Bad\n"), ("a.tsv", "ANNA:\tWhere to\nBOB:\tHome\n")],
)
def test_a_table_is_not_tagged_by_its_first_column_on_trust(english, save, name, content):
    with pytest.raises(TaggerError, match="--text-column or --word-column"):
        tag(english, save(content, name))
    assert "\t" in tag(english, read_corpus(save(content, name), word_column=2), to="vertical")


def test_underscores_in_columns_part_no_words_from_tags(read):
    content = "New_York\tN_P\tB\nwon\tV_D\tB_VP\n"
    assert read(content) == [[("New_York", "N_P"), ("won", "V_D")]]


def test_swapped_columns_are_refused(read):
    with pytest.raises(TaggerError, match="--word-column 2 --column 1"):
        read(rows(BAKERY, "{t}\t{w}"))


def test_a_line_break_inside_a_word_is_refused(read):
    with pytest.raises(TaggerError, match=r"a\.csv:2: a quote is not closed"):
        read('word,tag\n"a\nb",X\n', "a.csv")


def test_an_empty_row_does_not_end_a_named_sentence(read):
    content = "sentence,word,tag\n" + rows(BAKERY, "{s},{w},{t}\n,,")
    assert read(content, "a.csv") == BAKERY


def test_a_row_with_no_tag_cell_is_told(save):
    corpus = read_corpus(save("Stray title\n\n" + rows(BAKERY, "{w}\t{t}"), "a.vrt"))
    assert list(corpus)[1:] == BAKERY
    assert "'Stray title' at" in corpus.notes[0]


def test_an_untagged_name_is_not_a_mistyped_row(read):
    assert read(rows(BAKERY, "{w}\t{t}") + "New York\n")[-1] == [("New York", None)]


def test_a_header_of_unknown_names_is_refused_with_ways_out_that_work(read, sample):
    content = "Wort\tWortart\n" + rows(sample, "{w}\t{t}")
    with pytest.raises(TaggerError, match=r"corpus:1: .*--column 'Wortart'.*--column 2"):
        read(content)
    assert read(content, column="Wortart") == sample
    assert read(content, column=2)[0][0] == ("Wort", "Wortart")


def test_an_unknown_column_lists_the_known_ones(read):
    with pytest.raises(TaggerError, match="unknown column 'gold'; choose from word, POS"):
        read("word\tPOS\n" + rows(BAKERY, "{w}\t{t}"), column="gold")


@pytest.mark.parametrize("slip", ["noun", "NOUNN"])
def test_a_slip_in_a_tag_is_told_with_its_line(save, slip):
    corpus = read_corpus(save(rows(BAKERY * 5, "{w}\t{t}") + f"dog\t{slip}\n", "a.vrt"))
    Tagger.train(corpus)
    [note] = corpus.notes
    assert f"a.vrt:61: the tag {slip!r}" in note and "'NOUN'" in note


@pytest.mark.parametrize(
    "line",
    ["<s> {} </s>", "<s>{}</s>", '<s n="1">\n{}\n</s>', "<p>\n{}\n</p>", '<seg a="b c"> {} </seg>'],
)
def test_markup_around_slash_text(read, line):
    lines = [line.format(" ".join(map("/".join, sentence))) + "\n" for sentence in BAKERY]
    assert read("".join(lines)) == BAKERY


def test_only_a_whole_number_in_a_tagged_sentence_spans_a_space(read):
    content = "In 2020 5/NUM people/NOUN\n2020 5/NUM\npage 12 345/NUM\n12 345/NUM men/NOUN\n"
    assert [[word for word, _ in s] for s in read(content, format="slash")] == [
        ["In", "2020", "5", "people"],
        ["2020", "5"],
        ["page", "12", "345"],
        ["12 345", "men"],
    ]


@pytest.mark.parametrize("to", ["slash", "vertical", "vrt", "csv", "tsv", "conllu", "jsonl"])
@pytest.mark.parametrize(
    "names",
    [
        ("DET", "NOUN", "VERB"),
        ("d", "n", "v"),
        ("1", "2", "3"),
        ("<x>&", "N_NN", '","'),
        ("$.", "A|B", "é"),
    ],
)
def test_what_a_model_writes_trains_the_same_model(save, to, names):
    texts = ["the dog runs", "a cat sleeps", "some birds sing"]
    sentences = [list(zip(text.split(), names, strict=True)) for text in texts]
    model = Tagger.train(sentences)
    output = tag(model, save("\n".join(texts), "a.tok"), to=to)
    assert list(read_corpus(save(output))) == sentences
    if to == "vertical":
        assert "<x>" not in output


def test_xpos_stands_in_only_for_an_empty_upos(read):
    line = "1\ta\t_\t{}\t{}\t_\t_\t_\t_\t_\n\n".format
    assert read(line("_", "N") + line("X", "N")) == [[("a", None)], [("a", "X")]]
    assert read(line("_", "_") + line("_", "N")) == [[("a", None)], [("a", "N")]]
    with pytest.raises(TaggerError, match=r"corpus:2001: .*--column upos"):
        read(line("_", "N") * 1_000 + line("X", "N"))


def test_renamed_tags_stay_out_of_upos(samples, save):
    model = Tagger.train(read_corpus(samples / "sample-train.conllu", tagset="universal"))
    assert "\t.\t_\t_\t.\t" in tag(model, save("It works .", "a.tok"), to="conllu")


@pytest.mark.parametrize("word", ["a\u2003", "\u2003a", "a  b", "a \u3000b", "\xa0"])
def test_conllu_refuses_spaces_that_it_forbids(english, save, word):
    path = save(f'{{"tokens": ["a b", "{word}"]}}')
    with pytest.raises(TaggerError, match="--to jsonl") as error:
        tag(english, path, to="conllu")
    assert repr(word) in str(error.value)


def test_a_treetagger_lexicon(save):
    lexicon = read_lexicon(CASES / "ttlexicon.lex")
    assert lexicon.words == {"The": ("DET",), "baker": ("NOUN",), "opens": ("VERB", "NOUN")}
    assert lexicon.lemmas["opens", "NOUN"] == "open"
    spaced = read_lexicon(save("went\tVBD go\nruns\tVBZ run\tNNS run\n5\tCD -\ncats\tNNS cat\n"))
    assert (spaced.words["runs"], spaced.lemmas["went", "VBD"]) == (("VBZ", "NNS"), "go")
    assert ("5", "CD") not in spaced.lemmas
    tags_only = read_lexicon(save("note\tVERB\tNOUN\nvent\tNOUN\tVERB\nadd\tVERB ADJ X\n"))
    assert (tags_only.words["add"], tags_only.lemmas) == (("VERB", "ADJ", "X"), {})


def test_a_lexicon_is_decoded_in_one_way(save):
    path = save("cafÃ©\tN\ncafé\tN\n".encode("cp1252"))
    assert list(read_lexicon(path, "cp1252").words) == ["cafÃ©", "café"]
    assert list(read_lexicon(save("cafÃ©\tN".encode("cp1252"), "b"), "cp1252").words) == ["cafÃ©"]
    with pytest.raises(TaggerError, match=r"corpus:2: .*--encoding"):
        read_lexicon(path)


def test_a_folder_of_markdown_is_read(english, save, tmp_path):
    save("I run.", "notes/a.md"), save("About.", "notes/README.md")
    assert tag(english, tmp_path / "notes", to="tokens") == "I run .\n"
    (tmp_path / "notes" / "a.md").unlink()
    with pytest.raises(TaggerError, match=r"only README\.md; to read one of those, name it"):
        read_corpus(tmp_path / "notes")


def test_readings_do_not_disturb_each_other(save):
    corpus = read_corpus(save("a/D stray\n", "a.slash"))
    before = repr(corpus)
    assert [(a, b) for a in corpus for b in corpus] == [([("a", "D"), ("stray", None)],) * 2]
    assert repr(corpus) == before and ": 1, the first" in corpus.notes[0]


def test_nltks_chat_corpus(save, tmp_path, monkeypatch):
    from nltk.corpus.reader import NPSChatCorpusReader

    post = '<Post><terminals><t pos="UH" word="hey"/><t pos="PRP" word="you"/></terminals></Post>'
    save(f"<Session><Posts>{post}{post}</Posts></Session>", "room.xml")
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    reader = NPSChatCorpusReader(str(tmp_path), ["room.xml"])
    monkeypatch.setitem(vars(sys.modules["nltk.corpus"]), "nps_chat", reader)
    assert list(read_corpus("nltk:nps_chat")) == [[("hey", "UH"), ("you", "PRP")]] * 2


@pytest.mark.parametrize(
    ("separator", "number"), [("\t", "{}.0"), ("\t", "{}E+00"), (";", "{}"), (",", "{}")]
)
def test_numbered_rows_as_a_spreadsheet_saves_them(english, tmp_path, separator, number):
    pairs = [("The", "DET"), ("baker", "NOUN"), ("sells", "VERB"), ("bread", "NOUN")]
    rows = [separator.join([number.format(n), *pair]) + "\n" for n, pair in enumerate(pairs, 1)]
    (tmp_path / "table.tsv").write_text("".join(rows * 2))
    assert list(read_corpus(tmp_path / "table.tsv")) == [pairs] * 2
    english.tag_files(tmp_path / "table.tsv", tmp_path / "out", to="tokens")
    assert (tmp_path / "out").read_text() == "The baker sells bread\n" * 2
