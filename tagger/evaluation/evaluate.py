"""Score a model, or any tagger's output, against gold tags."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tagger.corpus.tag_column import TagColumn, output_column
from tagger.corpus.tagsets import Tagset
from tagger.decoding.engine import Engine
from tagger.evaluation.alignment import align, split_afresh
from tagger.evaluation.clusters import looks_induced
from tagger.evaluation.evaluator import Evaluator
from tagger.evaluation.inputs import choose_tagset, read_text
from tagger.evaluation.layer_choice import layers_to_read, require_layers
from tagger.evaluation.passed_through import own_columns, own_layers
from tagger.evaluation.predictions import Predictions, check_same_words, familiarity, run_model
from tagger.evaluation.report import Report
from tagger.files import StrPath
from tagger.formats.reader import Corpus
from tagger.model.layers.names import LayerNames, named_layers
from tagger.storage import model_file

# A model, or the sentences that some tagger has tagged.
System = Engine | Iterable[Any]
MODEL_NAMES = "the model", "the other model"


def evaluate(
    model: System,
    sentences: Iterable[Any],
    *,
    against: System | Sequence[Engine | Corpus] | Mapping[str, System] | None = None,
    raw: bool = False,
    tagset: StrPath | Tagset | None = None,
    decoder: str = "viterbi",
    layers: LayerNames = None,
    names: tuple[str, str] = MODEL_NAMES,
) -> Report:
    """Score a `Tagger`, or sentences that are already tagged, against gold `sentences`.

    `against` is a system to compare it with, a list of models and corpora, or a dict of systems
    by name. Otherwise `names` are what to call two models.
    With `raw`, a system splits the text itself, and a word that it splits wrongly is an error.
    `tagset` renames the tags of all sides, and defaults to that of the gold corpus.
    `layers` defaults to all that both the system and the gold text have.
    """
    others = _by_name(against, names[1])
    systems = [model, *others.values()]
    are_models = [isinstance(system, Engine) for system in systems]
    mapping = choose_tagset(tagset, sentences)
    column = getattr(sentences, "column", None) or gold_column(systems, mapping)
    keep, wanted = raw or not all(are_models), layers_to_read(layers, column, model)
    gold = read_text(sentences, column, mapping, "the gold text", keep=keep, layers=wanted)
    evaluator = Evaluator(gold)
    require_layers(layers, gold)
    if raw and any(are_models) and all(batch.joined is None for batch in gold.originals):
        evaluator.notes.append("the gold text records no spacing, so a space follows every token")
    conditions = _Conditions(evaluator, mapping, column, decoder, raw, layers)
    predictions, checksum = conditions.run(model, names[0], in_full=True)
    if predictions.source:
        require_layers(layers, predictions.source)
    compared = [conditions.run(system, name) for name, system in others.items()]
    settings = {
        "tagset": mapping and mapping.name,
        "input": raw and "raw",
        "model" if are_models[0] else "predicted": checksum,
        "against": ",".join(checksum for _, checksum in compared),
        "decoder": any(are_models) and decoder,
    }
    return evaluator.report(predictions, [other for other, _ in compared], settings)


def _by_name(against: Any, name: str) -> Mapping[str, System]:
    if against is None or isinstance(against, Mapping):
        return against or {}
    if isinstance(against, list | tuple) and any(isinstance(s, Engine | Corpus) for s in against):
        return {f"{name} {number}": system for number, system in enumerate(against, 1)}
    return {name: against}


def gold_column(systems: Iterable[System | None], tagset: Tagset | None) -> TagColumn:
    """The CoNLL-U column that the first model was trained on, or that suits its tags."""
    for model in systems:
        if isinstance(model, Engine):
            universal = looks_induced(model.tags, ()) or (tagset and tagset.renames_upos)
            return model.column or ("upos" if universal else output_column(None, model.tags))
    return None


@dataclass(frozen=True)
class _Conditions:
    """The conditions that every system in one evaluation runs under."""

    evaluator: Evaluator
    tagset: Tagset | None
    column: TagColumn
    decoder: str
    raw: bool
    layers: LayerNames

    def run(self, system: System, name: str, *, in_full: bool = False) -> tuple[Predictions, str]:
        """A system's predictions, and its checksum."""
        if isinstance(system, Engine):
            checksum = model_file.fingerprint(system.model.parameters)
            return self._ask_model(system, name, in_full), checksum
        name = "the predicted text" if name in MODEL_NAMES else name
        evaluator, gold = self.evaluator, self.evaluator.gold
        text = read_text(system, self.column, self.tagset, name, keep=True, layers=[*gold.layers])
        text.require_tags()
        evaluator.notes += text.notes
        if isinstance(system, Corpus) and not system.column:
            text = own_columns(evaluator, text, self.tagset, named_layers(self.layers) or ())
        tags = evaluator.numbers.of(text.tags)[text.tag_ids]
        layers = {n: evaluator.layers[n].number_layer(ids) for n, ids in text.layers.items()}
        predictions = Predictions(text.name, text.tags, tags, layers=layers, source=text)
        if self.raw:
            predictions = align(gold, text, predictions)
        else:
            check_same_words(gold, text)
        if self.layers is None:
            predictions = own_layers(evaluator, predictions)
        return predictions, text.checksum(predictions.layers)

    def _ask_model(self, tagger: Engine, name: str, in_full: bool) -> Predictions:
        gold = self.evaluator.gold
        text = split_afresh(gold, tagger.tokenizer) if self.raw else gold
        inventory = self.tagset.rename(tagger.tags) if self.tagset else list(tagger.tags)
        numbers = self.evaluator.numbers.of(inventory)
        wanted = [*self.evaluator.layers.values()]
        tags, confidence, layers = run_model(
            tagger, text, numbers, self.decoder, confidence=in_full, layers=wanted
        )
        supervised = not tagger.model.unlabelled.all()
        seen = familiarity(tagger.model, gold, numbers) if in_full and supervised else None
        predictions = Predictions(name, inventory, tags, confidence, seen, layers=layers)
        return align(gold, text, predictions) if self.raw else predictions
