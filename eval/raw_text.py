"""Score splitting and tagging from the raw text of treebanks, and print a Markdown table.

    python eval/raw_text.py FOLDER... [--split dev|test] [--dictionary] [--train FILE...]

Each folder is a UD treebank, and a model is trained on its train split, or on its dev split if it
has none, and on any `--train` files. `--dictionary` adds that of its language. The raw text is the
split's `# text` lines, joined by spaces, with a blank line where a paragraph or a document is
marked. The F1 scores come from the official UD scorer, udtools.
"""

import argparse
import gzip
import io
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from udtools import udeval

import tagger
from tagger.corpus.batch import Batch


def read_gold(folder: Path, split: str) -> str:
    [path] = folder.glob(f"*-ud-{split}.conllu*")
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


def raw_text(gold: str) -> str:
    parts = []
    for line in gold.split("\n"):
        if line.startswith(("# newpar", "# newdoc")):
            parts.append("\n\n")
        elif line.startswith("# text ="):
            parts.append(line.removeprefix("# text =").strip() + " ")
    return "".join(parts)


def as_conllu(batch: Batch, tags: Sequence[str], lemmas: Sequence[str] = ()) -> str:
    """The scorer insists on trees, so every word hangs from the first."""
    words = batch.words.strings()
    ranges = {token.first: token for token in batch.multiwords}
    lines = []
    for first, stop in zip(batch.bounds[:-1].tolist(), batch.bounds[1:].tolist(), strict=True):
        for number, word in enumerate(range(first, stop), 1):
            if token := ranges.get(word):
                lines.append(f"{number}-{token.stop - first}\t{token.form}" + "\t_" * 8)
            cells = number, words[word], lemmas[word] if lemmas else "_", tags[word], "_", "_"
            lines.append("\t".join(map(str, (*cells, int(number > 1), "dep", "_", "_"))))
        lines.append("")
    return "\n".join(lines) + "\n"


def score(gold: str, system: str) -> dict[str, Any]:
    return udeval.evaluate(
        udeval.load_conllu(io.StringIO(gold), "gold", {}),
        udeval.load_conllu(io.StringIO(system), "system", {}),
    )


def nanoseconds_per_word(model: Any, data: bytes) -> float:
    """The tokenizer alone, at its best of several runs."""
    best = float("inf")
    for _ in range(20):
        start = time.process_time()
        words = len(model.tokenizer.tokenize(data).words)
        best = min(best, time.process_time() - start)
    return 1e9 * best / words


def row(folder: Path, split: str, dictionary: bool, more: list[Path]) -> str:
    files = [*folder.glob("*-ud-train*")] or [*folder.glob("*-ud-dev*")]
    language = folder.name.partition("_")[0] if dictionary else None
    model = tagger.Tagger.train(tagger.read_corpus(*files, *more), language=language, layers="none")
    gold = read_gold(folder, split)
    data = raw_text(gold).encode()
    batch = model.tokenizer.tokenize(data)
    tagging = model.tag_batch(batch)
    scores = score(gold, as_conllu(batch, [tagging.names[tag] for tag in tagging.tags]))
    words, sentences, upos = (100 * scores[name].f1 for name in ("Words", "Sentences", "UPOS"))

    marks = [
        found == tag
        for sentence in tagger.read_corpus(folder, split=split)
        for (_, found), (_, tag) in zip(model.tag([w for w, _ in sentence]), sentence, strict=True)
    ]
    accuracy = 100 * sum(marks) / len(marks)
    figures = " | ".join(f"{x:.2f}" for x in (words, sentences, upos, accuracy, accuracy - upos))
    return f"| {folder.name} | {figures} | {nanoseconds_per_word(model, data):.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--dictionary", action="store_true")
    parser.add_argument("--train", nargs="+", type=Path, default=[], metavar="FILE")
    arguments = parser.parse_args()
    print("| treebank | words | sentences | UPOS | UPOS on gold tokens | cost | ns a word |")
    print("|---" * 7 + "|")
    for folder in arguments.folders:
        print(row(folder, arguments.split, arguments.dictionary, arguments.train), flush=True)


if __name__ == "__main__":
    main()
