"""Print our test scores beside UDPipe 2's published ones, from raw text and from gold words.

English is the bundled model. The others are `train --preset accurate --language CODE`.
"""

import sys
import warnings

from raw_text import as_conllu, raw_text, read_gold, score
from tasks import DATA, corpus, print_row

from tagger import Tagger, evaluate
from tagger.decoding.tagging import Request

COLUMNS = "raw: words", "sentences", "UPOS", "lemma", "gold words: UPOS", "features", "lemma"
# From the manual of UDPipe 2's models for release 2.17. "–" is a layer that the treebank lacks.
PUBLISHED = {
    "en_ewt": "99.07 88.42 96.75 97.13 97.61 98.13 97.96",
    "fr_sequoia": "99.09 90.20 98.48 98.37 99.36 98.61 99.24",
    "fr_parisstories": "99.72 94.65 98.06 99.08 98.33 96.43 99.35",
    "pt_bosque": "99.68 89.73 97.77 98.33 98.09 97.15 98.63",
    "tr_imst": "97.31 97.38 92.72 93.52 95.22 91.96 95.83",
    "hu_szeged": "99.85 95.89 96.73 95.11 96.83 94.28 95.22",
    "el_gdt": "99.87 90.19 98.16 96.08 98.29 95.79 96.17",
    "vi_vtb": "86.06 93.73 78.40 85.77 89.92 – 99.47",
    "th_tud": "87.14 11.36 77.29 – 89.39 – –",
    "fr_gsd": "98.88 93.82 97.43 97.73 98.55 98.30 98.85",
    "es_gsd": "99.73 95.26 97.10 98.62 97.36 97.18 98.86",
    "zh_gsdsimp": "90.13 98.80 86.67 90.09 95.73 99.28 99.90",
    "ja_gsd": "96.17 100.00 95.07 95.10 98.61 99.99 98.53",
    "he_iahltwiki": "88.56 97.16 86.16 87.24 97.12 92.55 98.30",
    "he_iahltknesset": "88.01 100.00 85.33 86.84 97.04 92.64 98.27",
}
# The other Hebrew treebank adds to what little there is of each.
COMPANIONS = {"he_iahltwiki": "he_iahltknesset", "he_iahltknesset": "he_iahltwiki"}


def row(treebank: str) -> list[str]:
    [folder] = DATA.glob(f"ud*/{treebank}")
    split = "train" if any(folder.glob("*-ud-train*")) else "dev"
    other = COMPANIONS.get(treebank)
    tagger = (
        Tagger.load()
        if treebank == "en_ewt"
        else Tagger.train(
            corpus(treebank, split),
            preset="accurate",
            language=treebank.partition("_")[0],
            companions=[corpus(other, part) for part in ("dev", "test") if other],
        )
    )
    gold = read_gold(folder, "test")
    batch = tagger.tokenizer.tokenize(raw_text(gold).encode())
    tagging = tagger.tag_batch(batch, Request(layers=tagger.layers))
    tags, lemmas = [tagger.tags[tag] for tag in tagging.tags], tagging.layers.get("lemma")
    raw = score(gold, as_conllu(batch, tags, lemmas.strings() if lemmas else ()))
    report = evaluate(tagger, corpus(treebank, "test"))
    ours = [raw[name].f1 for name in ("Words", "Sentences", "UPOS", "Lemmas")]
    ours += [report.accuracy, report.layers.get("feats"), report.layers.get("lemma")]
    cells = map(cell, ours, PUBLISHED[treebank].split())
    return [treebank + ("" if split == "train" else " (dev)"), *cells]


def cell(share: float | None, theirs: str) -> str:
    if share is None or theirs == "–":
        return ""
    ours = f"{100 * share:.2f}"
    return f"**{ours}**/{theirs}" if float(ours) > float(theirs) else f"{ours}/{theirs}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_row("treebank", *COLUMNS, header=True)
    for name in sys.argv[1:] or PUBLISHED:
        print_row(*row(name))
