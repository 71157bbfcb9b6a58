"""Time every feature, through the command line and the library, at three sizes.

The text is webtext, state_union and MASC, which nothing was tuned on. The model is `en` unless a
feature names another, and the large tagset is Brown's. Tagged input is labelled by those models.
"""

import argparse
import csv
import gc
import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from xml.sax.saxutils import escape

from tasks import corpus, print_row, words_of
from timing import (
    TAGGER,
    command_seconds,
    first_words,
    seconds,
    settle,
    unseen_sentences,
    write_as,
)

from tagger import Tagger, evaluate, read_corpus
from tagger.formats.registry import FORMATS
from tagger.hmm import HMM

SIZES = (1_000, 140_000, 1_400_000)
# Name, the command's arguments, and a function that prepares the library's call.
Feature = tuple[str, list[object] | None, Callable[[], Callable[[], object]]]


def write_models(folder: Path) -> None:
    Tagger.load().save(folder / "en")
    for preset in "fast", "accurate":
        Tagger.train(corpus("en_ewt", "train"), preset=preset).save(folder / preset)
    Tagger.train(corpus("brown", "train")).save(folder / "brown")


def write_inputs(folder: Path, models: Path, sentences: list) -> None:
    """The same sentences in each format, and distorted in the ways that slow taggers down."""
    write_as("text", sentences, folder / "text")
    lines = write_as("tokens", sentences, folder / "tokens").read_text(encoding="utf-8")
    english = Tagger.load()
    tokens = read_corpus(folder / "tokens", format="tokens")
    for format in "slash", "vertical", "conllu", "jsonl":
        english.tag_files(tokens, folder / format, to=format)
    Tagger.load(models / "brown").tag_files(tokens, folder / "brown", to="vertical")
    Tagger.load(models / "accurate").tag_files(tokens, folder / "layered.conllu", layers="all")
    words = lines.split()
    distorted = {
        "capitals": lines.upper(),
        "unknown": "".join(
            " ".join(f"{word[::-1]}{i % 997}{word[-2:]}" for word, _ in sentence) + "\n"
            for i, sentence in enumerate(sentences)
        ),
        "one sentence": " ".join(words),
    }
    tagged = list(read_corpus(folder / "slash", format="slash"))
    with open(folder / "token table", "w", encoding="utf-8", newline="") as table:
        rows = ((n, *pair) for n, sentence in enumerate(tagged, 1) for pair in sentence)
        csv.writer(table).writerows([("sentence", "word", "tag"), *rows])
    words_of_text = (folder / "text").read_text(encoding="utf-8").split()
    texts = [" ".join(words_of_text[at : at + 20]) for at in range(0, len(words_of_text), 20)]
    with open(folder / "csv", "w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("id", "text"), *enumerate(texts)])
    distorted["lines"] = "".join(f"{text}\n" for text in texts)
    distorted["json documents"] = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    distorted["xml"] = "<text>" + "".join(f"<p>{escape(text)}</p>\n" for text in texts) + "</text>"
    for name, text in distorted.items():
        (folder / name).write_text(text, encoding="utf-8")
    allowed: dict[str, set[str]] = {}
    for word, tag in chain.from_iterable(tagged):
        allowed.setdefault(word, set()).add(tag or "X")
    entries = ("\t".join([word, *sorted(tags)]) + "\n" for word, tags in allowed.items())
    (folder / "lexicon").write_text("".join(entries), encoding="utf-8")


def features(folder: Path, models: Path, sentences: list) -> Iterator[Feature]:
    out, lexicon = folder / "out", folder / "lexicon"

    def read(name: str) -> object:
        others = {"brown": "vertical", "token table": "csv", "layered.conllu": "conllu"}
        others["json documents"] = "jsonl"
        format = name if name in FORMATS else others.get(name, "tokens")
        return read_corpus(folder / name, format=format)

    def source(name: str) -> list[object]:
        return [folder / name, "--from", read(name).format]

    def lists(name: str) -> list:
        return words_of(list(read(name)))

    def call(method: str, given: Callable, model: str = "en", **options: object) -> Callable:
        return lambda: partial(getattr(Tagger.load(models / model), method), given(), **options)

    def tagging(name: str, model: str = "en", *flags: str, **options: object) -> tuple:
        command = ["tag", *source(name), "-m", models / model, *flags]
        return command, call("tag_sents", partial(lists, name), model, **options)

    def files(name: str, *flags: object, **options: object) -> tuple:
        library = call("tag_files", partial(read, name), output=out, **options)
        return ["tag", *source(name), *flags], library

    yield "tag tokens", *tagging("tokens")
    yield "tag text", ["tag", *source("text")], call("tag_text", (folder / "text").read_text)
    for format in "slash", "vertical", "conllu", "jsonl":
        yield f"{format} in and out", *files(format, "--to", format, to=format)
    for format in "tokens", "vertical", "conllu", "jsonl", "csv", "vrt":
        yield f"text to {format}", *files("text", "--to", format, to=format)
    for name, to in ("csv", "csv"), ("lines", "csv"), ("json documents", "jsonl"), ("xml", "vrt"):
        yield f"documents: {name} to {to}", *files(name, "--to", to, to=to)

    def short_texts() -> Callable:
        tagger, texts = Tagger.load(), (folder / "lines").read_text(encoding="utf-8").splitlines()
        return lambda: list(tagger.tag_texts(texts))

    yield "documents: tag_texts", None, short_texts
    yield "token table to vertical", *files("token table", "--to", "vertical", to="vertical")
    yield "conllu to text", *files("conllu", "--to", "text", to="text")
    yield "fast preset", *tagging("tokens", "fast")
    yield "accurate preset", *tagging("tokens", "accurate")
    yield "443 tags", *tagging("tokens", "brown")
    for name in "capitals", "unknown", "one sentence":
        yield name, *tagging(name)
        yield f"{name}, 443 tags", *tagging(name, "brown")
    yield "posterior", *tagging("tokens", "en", "--decoder", "posterior", decoder="posterior")
    yield "alternatives", *files("tokens", "--alternatives", 2, alternatives=2)
    yield "every layer", *files("tokens", "--layers", "all", layers="all")
    yield "every layer, unknown", *files("unknown", "--layers", "all", layers="all")

    def annotating() -> Callable:
        tagger, words = Tagger.load(), lists("tokens")
        return lambda: [*map(tagger.annotate, words)]

    yield "annotate", None, annotating
    yield "keep tags", *files("conllu", "--keep-tags", keep_tags=True)

    def with_lexicon() -> Callable:
        tagger, words = Tagger.load(), lists("tokens")
        return lambda: tagger.with_lexicon(lexicon).tag_sents(words)

    yield "lexicon", ["tag", *source("tokens"), "--lexicon", lexicon], with_lexicon
    yield "score", ["score", *source("tokens")], call("score_sents", partial(lists, "tokens"))
    yield (
        "eval, with the page",
        ["eval", *source("conllu"), "--html", out],
        lambda: lambda tagger=Tagger.load(): evaluate(tagger, read("conllu")).to_html(),  # noqa: B008
    )

    def compared() -> Callable:
        tagger, other = Tagger.load(), Tagger.load(models / "accurate")
        return lambda: evaluate(tagger, read("conllu"), against=other).write_errors(out)

    command = ["eval", *source("conllu"), "--against", models / "accurate", "--errors", out]
    yield "eval, compared, with errors", command, compared

    def by_layer() -> Callable:
        tagger, gold = Tagger.load(models / "accurate"), read_corpus(folder / "layered.conllu")
        return partial(evaluate, tagger, gold, layers="all")

    command = ["eval", folder / "layered.conllu", "-m", models / "accurate", "--layers", "all"]
    yield "eval, every layer", command, by_layer
    for name, tagged, preset in [
        ("train", "conllu", "fast"),
        ("train, 443 tags", "brown", "fast"),
        ("train, every layer", "layered.conllu", "fast"),
        ("train accurate", "conllu", "accurate"),
    ]:
        command = ["train", *source(tagged), "--preset", preset, "-o", out]
        yield name, command, call("train", lambda name=tagged: list(read(name)), preset=preset)
    raw, words = [*source("tokens"), "-o", out], partial(lists, "tokens")
    yield "refine", ["refine", *raw], call("refine", words)
    yield (
        "refine, fast preset",
        ["refine", *raw, "-m", models / "fast"],
        call("refine", words, "fast"),
    )
    yield "suggest", ["suggest", *raw], call("suggest", words, output=out)
    yield "induce, 17 states", ["induce", *raw, "--states", 17], call("induce", words, states=17)
    command = ["induce", *raw, "--lexicon", lexicon]
    yield "induce, lexicon", command, call("induce", words, lexicon=lexicon)

    letters = [[ord(word[0]) % 128 for word, _ in sentence] for sentence in sentences]
    hmm = HMM.random(17, 128, seed=0)
    yield "hmm Viterbi", None, lambda: partial(hmm.viterbi_paths, letters)
    yield "hmm forward", None, lambda: partial(hmm.log_likelihoods, letters)
    yield "hmm Baum-Welch", None, lambda: partial(hmm.baum_welch, letters, iterations=3)


def best_of(trial: Callable[[], float]) -> float:
    """Quick trials are repeated, since noise matters more to them."""
    first = trial()
    return min([first, *(trial() for _ in range(2 if first < 2 else 0))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the features whose names start with these")
    names = tuple(parser.parse_args().names) or ""
    settle()
    unseen = unseen_sentences()
    with tempfile.TemporaryDirectory() as scratch:
        models, by_size = Path(scratch), []
        write_models(models)
        for size in SIZES:
            folder, sentences = models / str(size), first_words(unseen, size)
            folder.mkdir()
            write_inputs(folder, models, sentences)
            by_size.append(list(features(folder, models, sentences)))
        gc.freeze()
        sizes = [f"{size:,}" for size in SIZES]
        print_row(
            "ms",
            f"command: {sizes[0]}",
            *sizes[1:],
            f"library: {sizes[0]}",
            *sizes[1:],
            "growth",
            header=True,
        )
        for versions in zip(*by_size, strict=True):
            name, has_command, _ = versions[0]
            if not name.startswith(names):
                continue
            commands = [
                f"{1000 * best_of(partial(command_seconds, *TAGGER, *command)):,.0f}"
                if has_command
                else ""
                for _, command, _ in versions
            ]
            calls = [
                best_of(lambda prepare=prepare: seconds(prepare())) for *_, prepare in versions
            ]
            times = (f"{1000 * time:,.{int(time < 0.1)}f}" for time in calls)
            print_row(name, *commands, *times, f"{calls[2] / calls[1]:.1f}×")


if __name__ == "__main__":
    main()
