"""Time documents of 20 words in each format, against the same words as one text."""

import html
import tempfile
from pathlib import Path

import pandas as pd
from timing import seconds, settle, unseen_sentences

from tagger import Tagger, read_corpus

WORDS, ROUNDS = 400_000, 3


def write_inputs(folder: Path) -> None:
    """Each file is named for its format."""
    words = [word for sentence in unseen_sentences() for word, _ in sentence][:WORDS]
    texts = [" ".join(words[at : at + 20]) for at in range(0, len(words), 20)]
    frame = pd.DataFrame({"id": [f"r{n}" for n in range(len(texts))], "stars": 5, "text": texts})
    paragraphs = "".join(f"<p>{html.escape(text, quote=False)}</p>\n" for text in texts)
    contents = {
        "text": "\n\n".join(texts),
        "lines": "\n".join(texts),
        "csv": frame.to_csv(index=False),
        "jsonl": frame.to_json(orient="records", lines=True),
        "json": frame.to_json(orient="records"),
        "xml": f"<text>\n{paragraphs}</text>",
        "html": paragraphs,
    }
    for format, content in contents.items():
        (folder / format).write_bytes(content.encode())
    frame.to_parquet(folder / "parquet")


def main() -> None:
    settle()
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name))
        best = dict.fromkeys(sorted(path.name for path in folder.iterdir()), float("inf"))
        for format in [*best] * ROUNDS:
            corpus = read_corpus(folder / format, format=format)
            elapsed = seconds(Tagger.load().tag_files, corpus, folder / "out.csv")
            best[format] = min(best[format], elapsed)
    print("| input, to csv | M words/s | against one text |\n|---|---|---|")
    for format, elapsed in best.items():
        print(f"| {format} | {WORDS / elapsed / 1e6:.2f} | {best['text'] / elapsed:.2f}× |")


if __name__ == "__main__":
    main()
