import pytest

from tagger.corpus.tagsets import UPOS, load_tagset
from tagger.errors import CorpusError
from tagger.formats.reader import read_corpus


def test_simple():
    tags = ["FW-NN-TL-NC", "PPS+BEZ", "MD*", "*", "*-HL", "--", "---HL", "NP$", "-LRB-", "X|A=B"]
    simple = ["NN", "PPS", "MD", "*", "*", "--", "--", "NP$", "-LRB-", "X"]
    assert load_tagset("simple").rename(tags) == simple


def test_universal_tells_brown_from_penn():
    universal = load_tagset("universal")
    assert universal.rename(["AT", "EX", "UH"]) == ["DET", "PRT", "PRT"]
    assert universal.rename(["NNP", "EX", "UH"]) == ["NOUN", "DET", "X"]
    twelve = set(universal.rename(UPOS))
    assert len(twelve) == 12 and universal.lookup(twelve) == {tag: tag for tag in twelve}


def test_a_map_file_keeps_and_reports_what_it_lacks(save):
    corpus = read_corpus(save("a/DT #/#\ncat/NN b/_ c/NN\n"), tagset=save("DT\tD\n#\tS\n", "map"))
    assert [[tag for _, tag in sentence] for sentence in corpus] == [["D", "S"], ["NN", None, "NN"]]
    note = corpus.notes[-1]
    assert "NN (words: 2" in note and note.endswith("corpus:2)")


@pytest.mark.parametrize("content", ["A\tB\nA\tC\n", "A\tB\nC\n", "A\tB\n\tC\n"])
def test_a_bad_map_file(save, content):
    with pytest.raises(CorpusError, match="map:2:"):
        load_tagset(save(content, "map"))
