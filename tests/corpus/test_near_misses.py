import pytest

from tagger.corpus.findings import near_miss_note, near_misses


@pytest.mark.parametrize("slip", ["noun", "Noun", "NOUN ", "NOUM", "NUON", "NOUNN", "NON"])
def test_a_slip_is_traced_to_the_common_tag(slip):
    assert near_misses({slip: 1, "NOUN": 9, "VERB": 9}) == {slip: "NOUN"}
    assert near_misses({slip: 1, "VERB": 9}, {"NOUN", "VERB"}) == {slip: "NOUN"}


def test_only_case_is_suspect_in_a_tag_seen_often():
    assert near_misses({"noun": 4, "NOUM": 2, "NOUN": 9}) == {"noun": "NOUN"}


def test_short_tags_and_accepted_tags_are_not_slips():
    assert near_misses({"NN": 99, "NNS": 1, "IN": 1, "VERB": 9, "ADVERB": 1}) == {}
    assert near_misses({"ADJ": 1, "ADV": 9}, {"ADJ", "ADV"}) == {}


def test_the_note_names_the_place_and_both_tags():
    note = near_miss_note("a.tsv:7", "noun", "NOUN", 2)
    assert note.startswith(
        "a.tsv:7: the tag 'noun', seen 2 times, differs only in case from 'NOUN'"
    )
