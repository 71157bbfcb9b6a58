"""Score a model, or any tagger's output, against gold tags."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from tagger.api import Tagger
from tagger.corpus.formats import TagColumn
from tagger.corpus.reader import Corpus
from tagger.corpus.sentences import batches_of
from tagger.corpus.tagsets import Tagset, load_tagset
from tagger.corpus.write_conllu import output_column
from tagger.evaluation.answers import (
    Answers,
    check_same_words,
    familiarity,
    renamed,
    require_tags,
    run_model,
)
from tagger.evaluation.clusters import looks_induced
from tagger.evaluation.report import Report
from tagger.evaluation.scoring import Scorer
from tagger.evaluation.text import Text
from tagger.files import StrPath
from tagger.model import storage

# A model, or the sentences that some tagger has tagged.
System = Tagger | Iterable[Any]


def evaluate(
    model: System,
    sentences: Iterable[Any],
    *,
    against: System | None = None,
    tagset: StrPath | Tagset | None = None,
    decoder: str = "viterbi",
    names: tuple[str, str] = ("the model", "the other model"),
) -> Report:
    """Score a `Tagger`, or sentences that are already tagged, against gold `sentences`.

    `against` is a second system to compare it with, and `names` are what to call the two.
    `tagset` renames the tags of all sides, and defaults to that of the gold corpus.
    """
    systems = [model] if against is None else [model, against]
    mapping = load_tagset(tagset) if tagset else getattr(sentences, "tagset", None)
    column = getattr(sentences, "column", None) or gold_column(systems, mapping)
    keep = not all(isinstance(system, Tagger) for system in systems)
    gold = read_text(sentences, column, "the gold text", keep=keep)
    trial = _Trial(Scorer(gold, _still_to_apply(mapping, sentences)), mapping, column, decoder)
    answers, checksum = trial.run(model, names[0], in_full=True)
    rival, rival_checksum = (None, None) if against is None else trial.run(against, names[1])
    settings = {
        "model" if isinstance(model, Tagger) else "predicted": checksum,
        "against": rival_checksum,
        "tagset": mapping and mapping.name,
        "decoder": any(isinstance(system, Tagger) for system in systems) and decoder,
    }
    return trial.scorer.report(answers, rival, settings)


def gold_column(systems: Iterable[System | None], tagset: Tagset | None) -> TagColumn:
    """The CoNLL-U column that the first model was trained on, or that suits its tags."""
    for model in systems:
        if isinstance(model, Tagger):
            universal = looks_induced(model.tags, ()) or (tagset and tagset.name == "universal")
            return model.column or ("upos" if universal else output_column(None, model.tags))
    return None


def read_text(sentences: Iterable[Any], column: TagColumn, name: str, *, keep: bool) -> Text:
    if isinstance(sentences, Corpus) and sentences.column is None and column is not None:
        sentences = replace(sentences, column=column)
    return Text.read(batches_of(sentences, column), getattr(sentences, "name", name), keep=keep)


def _still_to_apply(tagset: Tagset | None, sentences: Iterable[Any]) -> Tagset | None:
    """A corpus may rename its own tags, and they must not be renamed twice."""
    return None if getattr(sentences, "tagset", None) == tagset else tagset


@dataclass(frozen=True)
class _Trial:
    """The conditions that every system in one evaluation runs under."""

    scorer: Scorer
    tagset: Tagset | None
    column: TagColumn
    decoder: str

    def run(self, system: System, name: str, *, in_full: bool = False) -> tuple[Answers, str]:
        """A system's answers, and its checksum."""
        if isinstance(system, Tagger):
            checksum = storage.checksum(*storage.flatten(system.model.parameters))
            return self._ask_model(system, name, in_full), f"{checksum:08x}"
        text = read_text(system, self.column, "the predicted text", keep=True)
        require_tags(text)
        inventory = renamed(text.tags, _still_to_apply(self.tagset, system))
        answers = Answers(text.name, inventory, self.scorer.numbers.of(inventory)[text.tag_ids])
        check_same_words(self.scorer.text, text)
        return answers, text.checksum()

    def _ask_model(self, tagger: Tagger, name: str, in_full: bool) -> Answers:
        gold = self.scorer.text
        inventory = renamed(list(tagger.tags), self.tagset)
        numbers = self.scorer.numbers.of(inventory)
        tags, confidence = run_model(tagger, gold, numbers, self.decoder, confidence=in_full)
        seen = familiarity(tagger.model, gold, numbers) if in_full else None
        return Answers(name, inventory, tags, confidence, seen)
