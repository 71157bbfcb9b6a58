import conllu
import pytest

from tagger import Tagger, TaggerError, read_corpus


@pytest.fixture
def seed(call, corpora, tmp_path):
    """Thirty sentences in a tagset of one's own, and their model."""
    sentences = list(read_corpus(corpora / "sample-train.conllu"))[:30]
    rows = ("".join(f"{word}\tmy-{tag.lower()}\n" for word, tag in s) for s in sentences)
    (tmp_path / "seed.tsv").write_text("\n".join(rows), encoding="utf-8")
    call("train", tmp_path / "seed.tsv", "-o", tmp_path / "seed.tagger")
    return tmp_path / "seed.tsv", tmp_path / "seed.tagger"


def words_of(path):
    sentences = conllu.parse(path.read_text(encoding="utf-8"))
    return [token for sentence in sentences for token in sentence if isinstance(token["id"], int)]


def marked(path):
    return {i for i, word in enumerate(words_of(path)) if (word["misc"] or {}).get("Check")}


def test_only_the_chosen_tokens_have_a_tag(call, corpora, seed, tmp_path):
    out, gold = tmp_path / "out.conllu", corpora / "sample-test.conllu"
    call("suggest", gold, "-m", seed[1], "-n", 25, "-o", out)
    words, chosen = words_of(out), marked(out)
    assert [word["form"] for word in words] == [word["form"] for word in words_of(gold)]
    assert {word["upos"] for word in words} == {word["lemma"] for word in words} == {"_"}
    assert {i for i, word in enumerate(words) if word["xpos"]} == chosen
    assert len({words[i]["form"].lower() for i in chosen}) == len(chosen) == 25


def test_a_correction_survives_an_editor_and_is_learned(call, corpora, seed, tmp_path):
    out, model = tmp_path / "out.conllu", tmp_path / "second"
    call("suggest", corpora / "sample.txt", "-m", seed[1], "-n", 10, "-o", out)
    word = words_of(out)[max(marked(out))]
    text = out.read_text(encoding="utf-8")
    text = text.replace(f"\t{word['form']}\t_\t_\t{word['xpos']}", f"\t{word['form']}\t_\t_\tnovel")
    out.write_bytes(text.rstrip().replace("\n", "\r\n").encode("utf-8-sig"))
    call("train", seed[0], out, "-o", model)
    first, second = (Tagger.load(each).model.parameters.counts for each in (seed[1], model))
    assert second.word_totals().sum() == first.word_totals().sum() + 10
    assert Tagger.load(model).typical_words()["novel"][0] == word["form"]


@pytest.mark.parametrize("from_the_checked_file", [False, True])
def test_no_round_asks_again(call, corpora, seed, tmp_path, from_the_checked_file):
    raw, model, rounds, asked = corpora / "sample.txt", seed[1], [], set()
    for number in range(3):
        rounds.append(tmp_path / f"round{number}.conllu")
        call("suggest", raw, "-m", model, "-n", 20, "-o", rounds[-1])
        assert len(marked(rounds[-1]) - asked) == 20
        asked |= marked(rounds[-1])
        call("train", seed[0], *rounds, "-o", model)
        raw = rounds[-1] if from_the_checked_file else raw


def test_the_rounds_offer_every_token_once(call, corpora, tmp_path):
    seed, raw, model = corpora / "sample-train.conllu", corpora / "sample.txt", tmp_path / "model"
    first, second = tmp_path / "first.conllu", tmp_path / "second.conllu"
    call("train", seed, "-o", model)
    call("suggest", raw, "-m", model, "-n", 20, "-o", first)
    call("train", seed, first, "-o", model)
    assert "left to check" not in call("suggest", raw, "-m", model, "-n", 20, "-o", second).err
    assert "left to check" in call("suggest", raw, "-m", model, "-n", 999, "-o", second).err
    assert marked(second) == set(range(len(words_of(first)))) - marked(first)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ("_ adj n _", []),
        ("_ adj _ _", []),
        ("_ adj _ _", ["--column", "xpos"]),
        ("v _ n _", []),
        ("_ _ _ v", []),
    ],
)
def test_a_checked_tag_in_another_column_is_refused(call, tmp_path, cells, options):
    rows = ["1 kedi _ _ n _", "2 geldi _ _ v _", f"3 büyük {cells}", "4 ev _ _ n _"]
    text = "".join(f"{row} _ _ _ Check=Yes\n".replace(" ", "\t") for row in rows)
    (checked := tmp_path / "round.conllu").write_text(text, encoding="utf-8")
    refusal = call("train", checked, *options, "-o", tmp_path / "model", status=1)
    assert "round.conllu:3: there are checked tags in column" in refusal.err


def test_a_round_may_be_given_lemmas_and_a_second_tag(call, tmp_path):
    rows = ["1 dogs dog NOUN NNS", "2 bark _ _ _", "3 . . PUNCT ."]
    text = "".join(f"{row} _ _ _ _ Check=Yes\n".replace(" ", "\t") for row in rows)
    (checked := tmp_path / "round.conllu").write_text(text, encoding="utf-8")
    call("train", checked, "--column", "upos", "-o", tmp_path / "model")
    assert Tagger.load(tmp_path / "model").layers == ("lemma", "xpos")


def test_an_extension_of_another_format_is_refused(call, corpora, tmp_path):
    refusal = call("suggest", corpora / "sample.txt", "-o", tmp_path / "r.jsonl", status=1)
    assert ".xlsx, .csv, .tsv or .conllu" in refusal.err


def test_the_library_ranks_words_by_their_summed_doubt(tmp_path):
    tagger = Tagger.train(
        [[("the", "D"), (word, tag)] for word, tag in zip("abcd", "NVNV", strict=True)] * 9
    )
    raw = [["the", "rare"], [], ["the", "wug"], ["the", "Wug"], ["the", "wug"]]
    assert [each[:3] for each in tagger.suggest(raw, 1)] == [(2, 1, "wug")]
    assert [each.word for each in tagger.suggest(raw, 2)] == ["rare", "wug"]
    assert len(tagger.suggest(raw, 99, tmp_path / "all")) == len(marked(tmp_path / "all")) == 8
    with pytest.raises(TaggerError, match="no words"):
        tagger.suggest("", 5, tmp_path / "none")
    assert not (tmp_path / "none").exists()


def test_the_input_is_not_overwritten(call, tmp_path):
    (raw := tmp_path / "raw.txt").write_text("A dog barks.")
    assert "also an input" in call("suggest", raw, "-o", raw, status=1).err


def test_a_word_list_joins_the_seed(call, seed, tmp_path):
    (listed := tmp_path / "words.tsv").write_text("zork\tmy-verb\nthe\tmy-noun\nouch\tmy-cry\n")
    call("train", seed[0], "--lexicon", listed, "-o", tmp_path / "both")
    tagger = Tagger.load(tmp_path / "both")
    assert [tag for _, tag in tagger.tag(["the", "zork", "ouch"])][1:] == ["my-verb", "my-cry"]
    assert set(tagger.probabilities(["the"])[0]) == {"my-det", "my-noun"}
    listed.write_text("my-verb\tzork\n")
    refusal = call("train", seed[0], "--lexicon", listed, "-o", tmp_path / "both", status=1)
    assert "same tagset" in refusal.err


@pytest.mark.parametrize("preset", ["fast", "accurate"])
def test_the_guesser_learns_from_a_word_list(preset):
    seed = [[("a", "X"), ("b", "Y")], [("b", "Y"), ("a", None)], [("a", "X")]]
    endings = {"ek": "X", "ol": "Y"}
    listed = {
        f"{c}{v}m{end}": [tag] for c in "bdfgh" for v in "aiu" for end, tag in endings.items()
    }
    tagger = Tagger.train(seed, preset=preset, lexicon=listed)
    assert [tagger.tag([word])[0][1] for word in ("zorek", "zorol")] == ["X", "Y"]
