import json


def test_states_are_listed_and_scored_as_clusters(cli, corpora, tmp_path):
    corpus, model = corpora / "sample-train.conllu", tmp_path / "model"
    lines = cli("induce", corpus, "--states", 8, "--seed", 3, "-o", model).stdout.splitlines()
    assert [line.split()[0] for line in lines] == [f"C{n}" for n in range(1, 9)]
    assert any("the" in line.split() for line in lines)
    report = json.loads(cli("eval", corpus, "-m", model, "--json").stdout)
    assert "many_to_one" in json.dumps(report)


def test_a_lexicon_and_standard_input(cli, tmp_path):
    lexicon, model = tmp_path / "words.tsv", tmp_path / "model"
    lexicon.write_text("the\tD\ndog\tN\ncat\tN\nruns\tN\tV\nsleeps\tV\n")
    text = "the dog runs\nthe cat sleeps\nthe wug sleeps\n"
    cli("induce", "--lexicon", lexicon, "--from", "tokens", "-o", model, stdin=text)
    assert cli("tag", "-m", model, stdin="the wug runs").stdout == "the/D wug/N runs/V\n"
    assert "also an input" in cli("induce", "--lexicon", lexicon, "-o", lexicon, status=1).stderr


def test_it_needs_a_lexicon_or_states(cli, tmp_path):
    assert "either" in cli("induce", "-o", tmp_path / "model", status=2).stderr
