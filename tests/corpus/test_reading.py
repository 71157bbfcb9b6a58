import bz2
import gzip
import lzma
import os
import pickle
import sys
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest

from tagger.corpus.batch import Batch, Spans
from tagger.corpus.lexicon import read_lexicon
from tagger.corpus.parsing import parse
from tagger.errors import CorpusError
from tagger.formats.reader import read_corpus


def row(id_, form, upos="_", xpos="_", feats="_", misc="_"):
    return f"{id_}\t{form}\t_\t{upos}\t{xpos}\t{feats}\t_\t_\t_\t{misc}\n"


TOY = [[("the", "D"), ("café", "N")], [("a", "D"), ("cat", "N")]]
FILES = {
    "slash": "the/D café/N\na/D cat/N\n",
    "underscore": "the_D café_N\na_D cat_N\n",
    "vertical": "the\tD\ncafé\tN\n\na\tD\ncat\tN\n\n",
    "spaced": "the D B\ncafé N I\n\na D B\ncat N I\n\n",
    "xml": "<s>\nthe\tD\ncafé\tN\n</s>\n<s>\na\tD\ncat\tN\n</s>\n",
    "conllu": "".join("".join(row(i, *w) for i, w in enumerate(s, 1)) + "\n" for s in TOY),
    "jsonl": '{"tokens": ["the", "café"], "tags": ["D", "N"]}\n'
    '{"tokens": ["a", "cat"], "tags": ["D", "N"]}\n',
}
HABITS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "extra blank lines": lambda text: "\n\n" + text.replace("\n\n", "\n\n\n") + "\n\n",
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "trailing tabs": lambda text: text.replace("\n", "\t\n"),
    "trailing no-break spaces": lambda text: text.replace("\n", "\xa0\n"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode(), 1),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("kind", FILES)
def test_files_as_people_save_them(read, kind, habit):
    assert read(HABITS[habit](FILES[kind])) == TOY


@pytest.mark.parametrize("kind", FILES)
def test_joined_files_with_byte_order_marks(read, kind):
    assert read(("\ufeff" + FILES[kind]) * 2) == TOY * 2


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("kind", FILES)
def test_other_encodings(read, kind, encoding):
    content = FILES[kind].encode(encoding)
    assert read(content, encoding=encoding) == TOY
    line = 1 if encoding == "utf-16" else FILES[kind].partition("é")[0].count("\n") + 1
    with pytest.raises(CorpusError, match=f"corpus:{line}: .*--encoding"):
        read(content)


def test_bad_bytes_far_into_a_file(read):
    for encoding in ("utf-8", "ascii"):
        with pytest.raises(CorpusError, match=r"corpus:70001: .*--encoding"):
            read(b"a/D cat/N\n" * 70_000 + b"caf\xe9/N\n", encoding=encoding)


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ("I can't book Dr. Lee's flight.\n", "text"),
        ("the wug runs\n", "text"),
        ("Hello\n", "text"),
        ("Hello.\nGoodbye.\n", "text"),
        ("and/or\n", "text"),
        ("Comment vas-tu ?\nTrès bien !\n", "text"),
        ("http://a.example/b 1/2 3/4\n", "text"),
        ("\tIt was late, and dark.\n\tWe left.\n", "text"),
        ("# A heading\n\nSome prose follows.\n", "text"),
        ("<p>Some prose.</p>\n<p>And some more.</p>\n", "text"),
        ("Well . . . maybe\n", "text"),
        ("I ca n't go .\nDr. Lee , sadly , can .\n", "tokens"),
        ("the wug runs\na cat sleeps", "text"),
        ("oh/I\n", "text"),
        ("p/0 q/1\n", "text"),
        ("He/PRP runs/VBZ\n", "slash"),
        ("The\ndog\nruns\n.\n", "vertical"),
        ("<doc>\n<s>\nHello\n</s>\n", "vertical"),
        ("1\tNUM\ncat\tNOUN\n", "vertical"),
        ("# note\n" * 100 + row(1, "a"), "conllu"),
    ],
)
def test_detection(save, content, format):
    assert next(read_corpus(save(content)).chunks(len)).parser.format == format


def test_the_extension_decides_before_the_content(save):
    assert next(read_corpus(save("Hello\n", "a.VRT.gz")).chunks(len)).parser.format == "vertical"


def test_conllu_words_ranges_and_spacing(read):
    [sentence] = read(
        "# free comment\n"
        + row("0.1", "ghost", "X")
        + row(1, "#1", "SYM", misc="A=B|SpaceAfter=No")
        + row("2-3", "du", misc="SpaceAfter=No")
        + row(2, "de", "ADP")
        + row(3, "le", "DET")
        + row("3.10", "ghost", "X")
        + row(4, "Hà Nội", misc="NotSpaceAfter=No")
        + row(5, "_", "PUNCT")
    )
    assert sentence == [
        ("#1", "SYM"),
        ("de", "ADP"),
        ("le", "DET"),
        ("Hà Nội", None),
        ("_", "PUNCT"),
    ]
    assert list(sentence.joined) == [1, 0, 1, 0, 0]
    assert sentence.multiwords == [(1, 3, "du")]


@pytest.mark.parametrize(
    ("column", "tags", "name"),
    [
        (None, ["NOUN", "ADP"], "upos"),
        ("xpos", ["NN", None], "xpos"),
        ("5", ["NN", None], "xpos"),
        (6, ["A=B|C=D", None], 6),
        ("upos+feats", ["NOUN|A=B|C=D", "ADP"], "upos+feats"),
    ],
)
def test_conllu_columns(read, column, tags, name):
    [sentence] = read(row(1, "a", "NOUN", "NN", "A=B|C=D") + row(2, "b", "ADP"), column=column)
    assert ([tag for _, tag in sentence], sentence.column) == (tags, name)


def test_vertical_markup_entities_and_columns(read):
    content = (
        '<s n="1">\n<\ta\tA\n<3\tb\t<unknown>\n<g/>\n&amp;\tc\tC\n<hi>\n#\td\tD\n</hi>\n'
        "AT&T;\te\nNew York\tf\tF\n\xa0\tg\tG\n</s>\nx\th\tH\n"
    )
    first, second = read(content, column=3, format="vertical")
    assert [word for word, _ in first] == ["<", "<3", "&", "#", "AT&T;", "New York", "\xa0"]
    assert [tag for _, tag in first] == ["A", "<unknown>", "C", "D", None, "F", "G"]
    assert list(first.joined) == [0, 1, 0, 0, 0, 0, 0]
    assert second == [("x", "H")]


def test_slash_splits_at_the_last_separator_and_only_at_line_feeds(read):
    assert read("and/or/CC //SYM a\u2028b/X c/_\n") == [
        [("and/or", "CC"), ("/", "SYM"), ("a\u2028b", "X"), ("c", None)]
    ]


def test_no_break_spaces_part_tokens_but_not_numbers(read):
    [sentence] = read("about\xa010\xa0000\xa0people\n", format="tokens")
    assert [word for word, _ in sentence] == ["about", "10\xa0000", "people"]


def test_only_browns_tags_change_case(read):
    assert read("The/at dog/nn-tl\n") == [[("The", "AT"), ("dog", "NN-TL")]]
    assert read("dog/nn runs/vbz\n", "ch01") == [[("dog", "nn"), ("runs", "vbz")]]
    assert read("el/da0 gato/ncms\n") == [[("el", "da0"), ("gato", "ncms")]]
    assert read("it/prp runs/vbz\n") == [[("it", "prp"), ("runs", "vbz")]]


def test_malformed_tokens_are_kept_and_reported(save):
    corpus = read_corpus(save("a_D cat_N b_N c_N\nthe_D stray _N dog_N runs_V\n"), format="slash")
    for _ in range(2):
        assert list(corpus)[1][1:3] == [("stray", None), ("_N", None)]
        [note] = corpus.notes
        assert "2, the first being 'stray'" in note and note.endswith("corpus:2")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (row(1, "a") + "2\tb\t_\tX\t_\t_\n", ":2: expected 10 columns"),
        (row(1, "a") + row(1, "b"), ":2: expected ID 2"),
        (row("1-3", "ab") + row(1, "a") + row(2, "b") + "\n", ":1: the sentence ends inside"),
        ("# text = a\n1" + "\t" * 9, ":2: the word is empty"),
        ("a\tD\n\tN\n", ":2: the word is empty"),
        ("a/D b/N\n" + "x" * 100_001 + "/N\n", ":2: a word is longer"),
        ('{"tokens": ["a"]}\n{"tokens": ["a"], "tags": []}\n', ':2: "tags" is not'),
        ('{"words": "a"}\n', ':1: "tokens" is not'),
        ('{"tokens": ["\\ud800"]}\n', ":1: .*surrogates"),
        ("a/D b/N\rc/D d/N\r", "CR alone"),
        ("[ the/DT board/NN ]\nmet/VBD\n", "nltk:treebank"),
        ("Plain prose has no tags.\n", "running text"),
        (gzip.compress(b"a/D b/N\n" * 100)[:-10], "damaged"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_errors_name_the_place_and_cause(read, content, message):
    with pytest.raises(CorpusError, match=f"corpus.*{message}"):
        read(content)


@pytest.mark.parametrize(
    "options",
    [{"format": "doc"}, {"column": 0}, {"encoding": "hex"}, {"tagset": "big"}],
)
def test_unknown_options(save, options):
    with pytest.raises(CorpusError, match="unknown"):
        read_corpus(save("a/D b/N\n"), **options)


def test_missing_and_empty_sources(tmp_path, read):
    with pytest.raises(CorpusError, match="absent: cannot read"):
        read_corpus(tmp_path / "absent")
    with pytest.raises(CorpusError, match="no corpus files"):
        read_corpus(tmp_path)
    assert read("") == read(" \n\n") == []


def test_a_sentence_has_a_size_limit(read, monkeypatch):
    monkeypatch.setattr("tagger.corpus.parsing.MAX_SENTENCE_BYTES", 1 << 20)
    assert len(read("a\tD\n" * 200_000)[0]) == 200_000
    with pytest.raises(CorpusError, match="corpus:3: no sentence ends in the next 1 MB"):
        read("a\tD\n\n" + "a\tD\n" * 400_000)


def test_a_sentence_has_a_limit_of_words(read, monkeypatch):
    monkeypatch.setattr("tagger.corpus.parsing.MAX_SENTENCE_WORDS", 3)
    with pytest.raises(CorpusError, match="corpus:2: a sentence has over 3 words"):
        read("a b c\na b c d\n", format="tokens")


def test_folders_and_zips_skip_what_is_not_corpus(save, tmp_path):
    files = {"b": "a/D cat/N\n", "a": "the/D café/N\n", "README": "Hi.", ".DS_Store": "\0"}
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        for name, content in files.items():
            save(content, f"c/{name}")
            archive.writestr(f"c/{name}", content)
    for path in (tmp_path / "c", tmp_path / "c.zip"):
        corpus = read_corpus(path, format="slash")
        assert list(corpus) == TOY
        assert corpus.bytes_read == corpus.total_bytes == 24
        assert len(corpus.notes) == 1 and corpus.notes[0].endswith("README")
        shards = pickle.loads(pickle.dumps(corpus.shards()))
        assert [list(shard) for shard in shards] == [TOY[:1], TOY[1:]]


def test_a_treebank_folder_gives_one_split(save, tmp_path):
    for split in ("train", "test"):
        save(row(1, split, "X"), f"xx-ud-{split}.conllu")
        save("Raw text.", f"xx-ud-{split}.txt")
    corpus = read_corpus(tmp_path, split="test")
    assert list(corpus) == [[("test", "X")]]
    assert "only the test files" in corpus.notes[-1]
    with pytest.raises(CorpusError, match="no dev file"):
        read_corpus(tmp_path, split="dev")


@pytest.mark.skipif(os.name == "nt", reason="needs pipes that do not block")
@pytest.mark.parametrize(
    ("format", "sentence"),
    [
        ("tokens", "Hello\n"),
        ("vertical", "Hello\n\nmore"),
        (None, "a/D cat/N\n"),
        (None, "a\tD\n\n"),
        (None, "<s>\nHello\n</s>\n"),
        (None, row(1, "a") + "\n"),
        (None, '{"tokens": ["a"]}\n'),
    ],
)
def test_a_sentence_on_a_pipe_is_read_without_waiting(monkeypatch, format, sentence):
    reading, writing = os.pipe()
    with open(reading, "rb") as stream, open(writing, "wb", buffering=0) as writer:

        def read1(size):
            assert stream.peek(1), "this read would wait"
            return stream.read1(size)

        os.set_blocking(reading, False)
        pipe = SimpleNamespace(read1=read1, peek=stream.peek, seekable=stream.seekable)
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=pipe))
        corpus = read_corpus("-", format=format)
        chunks = corpus.chunks()
        for _ in range(2):
            writer.write(sentence.encode())
            assert len(parse(next(chunks)).bounds) == 2
        with pytest.raises(CorpusError, match="only once"):
            list(corpus)


def test_running_text_goes_through_the_tokenizer(save, monkeypatch):
    class WholeLines:
        respells = False

        def cut(self, data):
            return data.rfind(b"\n") + 1

        def check(self, data, source):
            pass

        def tokenize(self, data, offset):
            lines = data.decode().splitlines(keepends=True)
            edges = offset + np.cumsum([0, *map(len, lines)])
            offsets = np.column_stack((edges[:-1], edges[1:]))
            return Batch(Spans.of(lines), np.arange(len(edges), dtype=np.int32), offsets=offsets)

    monkeypatch.setattr("tagger.corpus.sources.BLOCK_BYTES", 16)
    text = "Déjà vu, again.\n" * 9
    batches = list(read_corpus(save(text), format="text").batches(WholeLines()))
    assert len(batches) > 3
    assert [text[a:b] for batch in batches for a, b in batch.offsets] == text.splitlines(True)
    assert batches[-1].locate(len(batches[-1].words) - 1).endswith("corpus:9")


def test_lexicon(save):
    path = save("\ufeffblick\tV\tN\r\n\nNew York\tP\n#\tS\nblick\tA V \nrun V N\n")
    lexicon = read_lexicon(path)
    assert lexicon.words == {
        "blick": ("V", "N", "A"),
        "New York": ("P",),
        "#": ("S",),
        "run": ("V", "N"),
    }
    assert lexicon.locate("A") == f"{path}:5"
    with pytest.raises(CorpusError, match="corpus:2: expected a word"):
        read_lexicon(save("a\tD\nblick\n"))
