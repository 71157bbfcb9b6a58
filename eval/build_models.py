"""Rebuild the bundled models from the treebank, the raw text, WordNet and the encoder alone.

    python eval/build_models.py WORK

It needs the `distill` extra, Debian's wordnet-base, and in TAGGER_DATA en_ewt and the files that
raw-english.tsv lists. It takes about three hours on two cores, and goes on from what is in WORK.
The models are written to WORK/seed-N. No gold is held out, as en_ewt has a dev split.
"""

import argparse
import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
from english_lemmas import wordnet_entries
from english_text import sources, write_gold, write_sentences
from tasks import DATA, corpus

from tagger import Tagger, evaluate, read_corpus
from tagger.cli.terminal import stages
from tagger.corpus.batch import Spans
from tagger.model.model import Parameters, Provenance, Source
from tagger.model.words.canonical import canonical
from tagger.storage import model_file
from tagger.tokenizer.traits import learn_from_raw_text
from tagger.training.dictionary import compile_dictionary
from tagger.training.distill.assembly import (
    TrainingText,
    common_analyses,
    estimate_hmm,
    estimate_layers,
    with_student,
)
from tagger.training.distill.distillation import Raw, read_gold
from tagger.training.distill.labelling import TAG, Labeller
from tagger.training.distill.optimization import Listener
from tagger.training.distill.student_training import StudentTrainer, train_student
from tagger.training.unsupervised.raw_text import read_raw_text

TEACHER = "FacebookAI/roberta-base"
TREEBANK = Source(
    "UD_English-EWT, release 2.16, train split",
    "https://github.com/UniversalDependencies/UD_English-EWT",
    "CC BY-SA 4.0",
    "Silveira et al. (2014), and the Universal Dependencies contributors",
)
WORDNET = Source(
    "WordNet 3.0's lemmas and irregular forms, and its example sentences, model-labelled",
    "https://wordnet.princeton.edu",
    "WordNet 3.0 licence",
    "WordNet 3.0 Copyright 2006 by Princeton University. All rights reserved.",
)


def provenance() -> Provenance:
    with Path(__file__).with_name("raw-english.tsv").open(encoding="utf-8", newline="") as table:
        raw = [
            Source(
                f"{row['file'].partition('.')[0]}, model-labelled",
                None,
                row["licence"],
                row["credit"],
            )
            for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]
    return Provenance("en", "CC BY-SA 4.0", (TREEBANK, *raw, WORDNET), TEACHER)


def labelled_text(work: Path, listener: Listener) -> tuple[TrainingText, Parameters]:
    """The gold and the model-labelled text, and the plain HMM of the gold."""
    work.mkdir(parents=True, exist_ok=True)
    write_gold(DATA, work / "gold.conllu")
    gold, plain = read_gold(read_corpus(work / "gold.conllu"), None)
    conventions = learn_from_raw_text(plain.conventions, ([s.encode()] for s in sources(DATA)))
    plain = plain._replace(conventions=conventions, provenance=provenance())
    splitter = Tagger(plain)
    if not (work / "sentences.txt").exists():
        write_sentences(DATA, splitter, work)
    labeller = Labeller(TEACHER, gold, work, listener, soft_layers=(TAG, "xpos", "feats"))
    labeller.learn(gold)
    with (
        (work / "sentences.txt").open(encoding="utf-8", newline="\n") as lines,
        read_raw_text(map(str.split, lines), splitter.tokenizer, Spans.of(gold.words)) as text,
    ):
        labelled = labeller.label_after(gold, Raw.of(text).passages(), text.tokens)
    # A word of one source alone may be a private name or address.
    shared = {*map(canonical, (work / "shared-words.txt").read_text(encoding="utf-8").split("\n"))}
    allowed = np.array([word in shared for word in labelled.corpus.words])
    return TrainingText.of(labelled, len(gold.bounds) - 1, allowed), plain


def plain_models(text: TrainingText, plain: Parameters) -> tuple[Parameters, Parameters]:
    """`en` and `en-penn` before they have their student."""
    universal = text.labelled.corpus
    en = estimate_hmm(text, plain._replace(dictionary=compile_dictionary(wordnet_entries())))
    values, ids = universal.layers["xpos"]
    fine = text.labelled._replace(corpus=replace(universal, tags=values, tag_ids=ids))
    penn = estimate_hmm(text._replace(labelled=fine), en._replace(column="xpos"))
    # The teacher sees pieces and not letters, so lemmas come from the treebank and WordNet alone.
    return en._replace(layers=estimate_layers(text, ["xpos", "feats"], en.dictionary)), penn


def check_quantization(en: Parameters, trainer: StudentTrainer) -> None:
    """Print the accuracy of both forms of the student on the dev split, without the HMM."""
    dev = list(corpus("en_ewt", "dev"))
    words = [[word for word, _ in sentence] for sentence in dev]
    gold = np.array([tag for sentence in dev for _, tag in sentence])
    alone = Tagger(en._replace(settings=en.settings._replace(chain_power=0))).without_pruning()
    compiled = np.array([tag for sentence in alone.tag_sents(words) for _, tag in sentence])
    floating = np.array(alone.tags)[trainer.tags([[*map(canonical, each)] for each in words])]
    for name, tags in {"PyTorch": floating, "compiled": compiled}.items():
        print(f"the {name} student alone: {np.mean(tags == gold):.3%} on dev")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="one student for each")
    arguments = parser.parse_args()
    with stages() as display:
        text, plain = labelled_text(arguments.work, display)
        trainers = [train_student(text, arguments.work, display, seed) for seed in arguments.seeds]
    hmm, penn_hmm = plain_models(text, plain)
    analyses = common_analyses(text, hmm.layers.morphologies[0])
    for trainer in trainers:
        (folder := arguments.work / f"seed-{trainer.seed}").mkdir(exist_ok=True)
        en = with_student(hmm, trainer.quantized(TAG, analyses))
        penn = with_student(penn_hmm, trainer.quantized("xpos"))
        model_file.save(en, folder / "en.tagger")
        model_file.save(penn, folder / "en-penn.tagger", sharing=folder / "en.tagger")
        report = evaluate(Tagger(en), corpus("en_ewt", "dev"))
        scores = {"UPOS": report.accuracy, **report.layers}
        print(f"{folder}, on dev:", *(f"{name} {share:.2%}" for name, share in scores.items()))
        check_quantization(en, trainer)


if __name__ == "__main__":
    main()
