"""Rebuild the bundled models, with the stages of `tagger distill`.

    python eval/build_models.py WORK

It needs the `distill` extra, Debian's wordnet-base, and in TAGGER_DATA en_ewt and the files that
raw-english.tsv lists. It takes a few hours on two cores, and goes on from what is in WORK. One
teacher and one student serve both models, and no gold is held out, as en_ewt has a dev split.

The teacher is slow, so the bundled models share its work: it labels the sentences that they doubt
most, and they label others.
"""

import csv
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from english_lemmas import with_irregular_lemmas
from english_text import sources, write_sentences
from tasks import DATA, corpus

from tagger import Tagger
from tagger.cli.terminal import stages
from tagger.corpus.batch import Batch, Spans
from tagger.corpus.indexed import UNLABELLED, IndexedCorpus
from tagger.corpus.splice import take
from tagger.decoding.tagging import Request
from tagger.model.model import Parameters
from tagger.model.provenance import Provenance, Source
from tagger.model.words.canonical import canonical
from tagger.tokenizer.traits import learn_from_raw_text
from tagger.training.distill.assembly import (
    TrainingText,
    estimate_hmm,
    estimate_layers,
    with_student,
)
from tagger.training.distill.distillation import Raw, read_gold
from tagger.training.distill.labelling import TAG, Labelled, Labeller, joined
from tagger.training.distill.progress import Listener
from tagger.training.distill.student_training import StudentTrainer, train_student
from tagger.training.distill.teacher import LABELS_KEPT, SoftLabels
from tagger.training.unsupervised.raw_text import read_raw_text

HERE = Path(__file__).parent
PRETRAINED = HERE.parent / "tagger" / "pretrained"
TEACHER = "FacebookAI/roberta-base"
# The teacher labels so many passages of 100,000 tokens, of about 220, and the bundled models label
# every other one of the rest.
PASSAGES = 50
BUNDLED = {TAG: "en", "xpos": "en-penn"}
TREEBANK = Source(
    "UD_English-EWT, release 2.16, train split",
    "https://github.com/UniversalDependencies/UD_English-EWT",
    "CC BY-SA 4.0",
    "Silveira et al. (2014), and the Universal Dependencies contributors",
)
WORDNET = Source(
    "WordNet 3.0's irregular forms, and its example sentences, model-labelled",
    "https://wordnet.princeton.edu",
    "WordNet 3.0 licence",
    "WordNet 3.0 Copyright 2006 by Princeton University. All rights reserved.",
)


def provenance() -> Provenance:
    with (HERE / "raw-english.tsv").open(encoding="utf-8", newline="") as table:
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


def sentences(work: Path) -> Iterator[list[str]]:
    if not (work / "sentences.txt").exists():
        work.mkdir(parents=True, exist_ok=True)
        write_sentences(DATA, work)
    with (work / "sentences.txt").open(encoding="utf-8", newline="\n") as lines:
        yield from map(str.split, lines)


def label_with_bundled(passages: list[IndexedCorpus], taught: IndexedCorpus) -> Iterator[Labelled]:
    """Both kinds of tag, numbered as in `taught`. The other layers are left without labels."""
    taggers = {layer: Tagger.load(name) for layer, name in BUNDLED.items()}
    names = {TAG: taught.tags, "xpos": taught.layers["xpos"].values}
    words = Spans.of(taught.words)
    for passage in passages:
        batch, soft = Batch(take(words, passage.word_ids), passage.bounds.astype(np.int32)), {}
        for layer, tagger in taggers.items():
            found = tagger.tag_batch(batch, Request(alternatives=LABELS_KEPT - 1))
            numbers = np.array([names[layer].index(tag) for tag in tagger.tags], np.int32)
            shares = np.column_stack([found.confidence, found.alternative_probabilities])
            soft[layer] = SoftLabels(
                numbers[np.column_stack([found.tags, found.alternatives])],
                (shares / shares.sum(axis=1, keepdims=True)).astype(np.float16),
            )
        blank = np.full(len(passage.word_ids), UNLABELLED, np.int32)
        layers = {
            name: layer._replace(ids=soft[name].labels[:, 0] if name in soft else blank)
            for name, layer in taught.layers.items()
        }
        tag_ids = soft[TAG].labels[:, 0]
        yield Labelled(replace(passage, tags=taught.tags, tag_ids=tag_ids, layers=layers), soft)


def labelled_text(work: Path, listener: Listener) -> tuple[TrainingText, Parameters]:
    """The gold and the model-labelled text, and the plain HMM of the gold."""
    gold, plain = read_gold(corpus("en_ewt", "train"), None)
    labeller = Labeller(TEACHER, gold, work, listener)
    labeller.learn(gold)
    with read_raw_text(sentences(work), Tagger(plain).tokenizer, Spans.of(gold.words)) as text:
        passages = [*Raw.of(text).passages()]
    doubtful, others = passages[:PASSAGES], passages[PASSAGES::2]
    taught = labeller.label_after(gold, doubtful, sum(len(each.word_ids) for each in doubtful))
    taught = taught._replace(corpus=with_irregular_lemmas(taught.corpus, len(gold.word_ids)))
    labelled = joined([taught, *label_with_bundled(others, taught.corpus)])
    # A word of one source alone may be a private name or address.
    shared = {*map(canonical, (work / "shared-words.txt").read_text(encoding="utf-8").split("\n"))}
    allowed = np.array([word in shared for word in labelled.corpus.words])
    return TrainingText.of(labelled, len(gold.bounds) - 1, allowed), plain


def models(text: TrainingText, plain: Parameters, trainer: StudentTrainer) -> dict[str, Parameters]:
    conventions = learn_from_raw_text(plain.conventions, ([s.encode()] for s in sources(DATA)))
    plain = plain._replace(conventions=conventions, provenance=provenance())
    students, universal = trainer.quantized(), text.labelled.corpus
    en = with_student(estimate_hmm(text, plain), students[TAG])

    values, ids = universal.layers["xpos"]
    fine = text.labelled._replace(corpus=replace(universal, tags=values, tag_ids=ids))
    penn = estimate_hmm(text._replace(labelled=fine), plain._replace(column="xpos"))
    return {
        "en": en._replace(layers=estimate_layers(text, universal.layers)),
        "en-penn": with_student(penn, students["xpos"]),
    }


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
    print(f"they differ on {np.mean(floating != compiled):.3%} of the words")


def main(work: Path) -> None:
    with stages() as display:
        text, plain = labelled_text(work, display)
        trainer = train_student(text, work, display)
    built = models(text, plain, trainer)
    check_quantization(built["en"], trainer)
    for name, parameters in built.items():
        Tagger(parameters).save(path := PRETRAINED / f"{name}.tagger")
        print(f"{path.name}: {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
