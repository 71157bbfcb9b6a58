"""What a dictionary gains, and what it costs.

python eval/dictionary.py accuracy|novel|companion|speed|size ... [--split dev]
"""

import argparse
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
from tasks import DATA, corpus, print_row
from timing import TAGGER, command_seconds, peak_megabytes, seconds, settle

from tagger import Tagger, evaluate, read_corpus

TREEBANKS = "fr_sequoia", "pt_bosque", "tr_imst", "hu_szeged", "el_gdt"
NOVEL = DATA / "eltec" / "FRA00901_Daudet.level2.xml.xz"


@cache
def trained(treebank: str, *companions: str) -> Tagger:
    return Tagger.train(
        corpus(treebank, "train"),
        preset="accurate",
        language=treebank.partition("_")[0],
        companions=[corpus(name, "train") for name in companions],
    )


def scores(tagger: Tagger, treebank: str, split: str) -> list[str]:
    report = evaluate(tagger, corpus(treebank, split))
    return [
        f"{100 * x:.2f}" for x in (report.accuracy, report.layers["lemma"], report.layers["feats"])
    ]


def accuracy(split: str) -> None:
    print_row("treebank", "UPOS", "lemma", "features", header=True)
    for treebank in TREEBANKS:
        print_row(treebank, *scores(trained(treebank), treebank, split))


def novel(_: str) -> None:
    """ELTeC's lemmas are another tagger's, so this is agreement and not accuracy."""
    sentences = list(read_corpus(NOVEL))
    found = trained("fr_sequoia").annotate_sents([[word for word, _ in s] for s in sentences])
    agree = [
        token.lemma == lemma
        for sentence, tokens in zip(sentences, found, strict=True)
        for (word, tag), lemma, token in zip(
            sentence, sentence.layers["lemma"], tokens, strict=True
        )
        if tag == token.tag == "VERB" and word.isalpha()
    ]
    print_row("the novel's verbs", "lemmas that agree", header=True)
    print_row(f"{len(agree):,}", f"{100 * sum(agree) / len(agree):.2f}")


def companion(split: str) -> None:
    print_row("fr_sequoia with", "scored on", "UPOS", "lemma", "features", header=True)
    for companions in (), ("fr_parisstories",):
        for treebank in "fr_sequoia", "fr_parisstories":
            found = scores(trained("fr_sequoia", *companions), treebank, split)
            print_row(*companions or ["no companion"], treebank, *found)


def novel_lines() -> list[str]:
    return [" ".join(word for word, _ in sentence) for sentence in read_corpus(NOVEL)]


def speed(_: str) -> None:
    """Each has its data loaded. A first reading meets every word anew, and a second none."""
    from simplemma import Lemmatizer

    text, parameters = "\n".join(novel_lines()), trained("fr_sequoia").model.parameters
    settle()
    times = []
    for _ in range(3):
        tagger, peer = Tagger(parameters), Lemmatizer()
        ours = partial(tagger.tag_text, layers="lemma")
        theirs = partial(lambda peer, text: [*peer.get_lemmas_in_text(text, "fr")], peer)
        ours("Bonjour"), theirs("Bonjour")
        times.append([[seconds(call, text) for call in (ours, theirs)] for _ in range(2)])
    print_row("the novel, text to lemmas", "seconds", "simplemma", "our speed", header=True)
    for reading, (own, other) in zip(("first", "second"), np.min(times, axis=0), strict=True):
        print_row(f"{reading} reading", f"{own:.3f}", f"{other:.3f}", f"{other / own:.2f}×")


def size(_: str) -> None:
    """The largest dictionary, Polish. No Polish treebank is at hand, so pt_bosque stands in."""
    settle()
    with tempfile.TemporaryDirectory() as folder:
        model, short, long = (Path(folder, name) for name in ("model", "short.txt", "long.txt"))
        short.write_text("Ala ma kota.\n", encoding="utf-8")
        long.write_text("\n".join(novel_lines() * 20), encoding="utf-8")
        train = [*TAGGER, "train", DATA / "ud" / "pt_bosque", "--preset", "accurate", "-o", model]
        tag = [*TAGGER, "tag", "-m", model, "--from", "text", "--jobs", 1]
        numpy = min(command_seconds(sys.executable, "-c", "import numpy") for _ in range(5))
        costs = "training seconds", "training MB", "file MB", "start-up / numpy's", "stream MB"
        print_row("dictionary", *costs, header=True)
        for language in [], ["--language", "pl"]:
            start = time.perf_counter()
            peak = peak_megabytes(*train, *language)
            print_row(
                "Polish" if language else "none",
                f"{time.perf_counter() - start:.0f}",
                f"{peak:,.0f}",
                f"{model.stat().st_size / 1e6:.1f}",
                f"{min(command_seconds(*tag, short) for _ in range(5)) / numpy:.1f}",
                f"{peak_megabytes(*tag, long, '--layers', 'lemma'):.0f}",
            )


def main() -> None:
    tables = {table.__name__: table for table in (accuracy, novel, companion, speed, size)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=tables)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()
    for name in options.tables:
        tables[name](options.split)
        print()


if __name__ == "__main__":
    main()
