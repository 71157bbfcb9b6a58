"""Get predictions about the gold text from a model, or from any tagger's output."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tagger.corpus.parsing import LAYERS, Chunk, CorpusBatch, parse
from tagger.corpus.tag_column import TagColumn, column_names, output_column
from tagger.corpus.tagsets import Tagset, load_tagset
from tagger.decoding.engine import Engine
from tagger.errors import TaggerError
from tagger.evaluation.alignment import align, check_same_words, split_afresh
from tagger.evaluation.evaluator import Evaluator
from tagger.evaluation.inputs import TaggedText, read_text, require_layers
from tagger.evaluation.metrics.clusters import looks_induced
from tagger.evaluation.mismatches import check_held_out
from tagger.evaluation.predictions import Predictions, familiarity, run_model
from tagger.files import StrPath
from tagger.formats.reader import Corpus
from tagger.model.layers import LayerNames, named_layers
from tagger.model.model import Parameters
from tagger.storage import model_file


class Trial:
    """The gold text, read to suit the `systems`, and the conditions that they all run under."""

    def __init__(
        self,
        sentences: Iterable[Any],
        systems: Sequence[object] = (),
        *,
        tagset: StrPath | Tagset | None = None,
        column: TagColumn = None,
        layers: LayerNames = None,
        decoder: str = "viterbi",
        raw: bool = False,
    ) -> None:
        self.layers, self.decoder, self.raw = layers, decoder, raw
        self.tagset = tagset = load_tagset(tagset) if tagset else getattr(sentences, "tagset", None)
        models = [system for system in systems if isinstance(system, Engine)]
        self.column = column = getattr(sentences, "column", None) or column
        if column is None and models:
            model = models[0]
            universal = looks_induced(model.tags, ()) or (tagset and tagset.renames_upos)
            self.column = model.column or ("upos" if universal else output_column(None, model.tags))
        keep, wanted = raw or len(models) < len(systems), self._layers_to_read(*systems[:1])
        gold = read_text(sentences, self.column, tagset, "the gold text", keep=keep, layers=wanted)
        self.evaluator = Evaluator(gold)
        require_layers(layers, gold)
        if raw and models and all(batch.joined is None for batch in gold.originals):
            self.evaluator.notes.append(
                "the gold text records no spacing, so all tokens are spaced"
            )

    def _layers_to_read(self, system: object = None) -> Sequence[str]:
        """Unlike tagging, evaluation takes every layer that it can unless it is told otherwise."""
        if isinstance(system, Engine):
            return system.layers if self.layers is None else system.choose_layers(self.layers)
        names = None if self.layers is None else named_layers(self.layers)
        in_tags = column_names(self.column) if isinstance(self.column, str) else ()
        return [name for name in LAYERS if name not in in_tags] if names is None else names

    def ask_model(self, tagger: Engine, name: str, *, in_full: bool) -> Predictions:
        """`in_full` adds its confidences, and how well it knows each word."""
        evaluator, gold = self.evaluator, self.evaluator.gold
        text = split_afresh(gold, tagger.tokenizer) if self.raw else gold
        inventory = self.tagset.rename(tagger.tags) if self.tagset else list(tagger.tags)
        numbers, layers = evaluator.numbers.of(inventory), evaluator.layers.values()
        found = run_model(tagger, text, numbers, self.decoder, confidence=in_full, layers=layers)
        checksum = model_file.fingerprint(tagger.model.parameters)
        found = replace(found, name=name, inventory=inventory, checksum=checksum)
        if not tagger.model.unlabelled.all():
            seen = familiarity(tagger.model, gold, numbers)
            evaluator.notes += check_held_out(gold, name, tagger.model, seen.known)
            found = replace(found, familiarity=seen)
        return align(gold, text, found) if self.raw else found

    def read_output(self, sentences: Iterable[Any], name: str, *, in_full: bool) -> Predictions:
        """`in_full` requires the layers that were asked for."""
        evaluator, gold = self.evaluator, self.evaluator.gold
        wanted = [*gold.layers]
        text = read_text(sentences, self.column, self.tagset, name, keep=True, layers=wanted)
        text.require_tags()
        evaluator.notes += text.notes
        if isinstance(sentences, Corpus) and not sentences.column:
            text = self._own_columns(text)
        tags = evaluator.numbers.of(text.tags)[text.tag_ids]
        layers = {n: evaluator.layers[n].number_layer(ids) for n, ids in text.layers.items()}
        found = Predictions(tags, layers, name=text.name, inventory=text.tags, source=text)
        if self.raw:
            found = align(gold, text, found)
        else:
            check_same_words(gold, text)
        if in_full:
            require_layers(self.layers, text)
        if self.layers is None:
            found = self._own_layers(found)
        return replace(found, checksum=text.checksum(found.layers))

    def _own_columns(self, text: TaggedText) -> TaggedText:
        """Taggers pass columns through. If the tags are the gold ones, read the added columns."""
        gold, notes = self.evaluator.gold, self.evaluator.notes
        if text.tags != gold.tags or not np.array_equal(text.tag_ids, gold.tag_ids):
            return text
        if not 0 < gold.width < text.width:
            notes.append(
                f"every tag of {text.name} is the gold one; if the tagger wrote to another "
                "column, name it with --column or --predicted-column"
            )
            return text
        tags, *rest = range(gold.width + 1, text.width + 1)
        notes.append(f"{text.name}: scoring column {tags}, which the gold text does not have")
        columns = dict(zip(named_layers(self.layers) or (), rest, strict=False))
        batches = (_reread(batch.chunk, tags, columns) for batch in text.originals if batch.chunk)
        return TaggedText.read(batches, text.name, keep=True).renamed(self.tagset)

    def _own_layers(self, system: Predictions) -> Predictions:
        """A tagger that errs in its tags, and in nothing else, has only passed the layers on."""
        evaluator, layers = self.evaluator, system.layers
        copied = all(evaluator.layers[name].correct(ids).all() for name, ids in layers.items())
        if not (layers and copied and evaluator.accuracy(system.tags) < 1):
            return system
        evaluator.notes.append(
            f"{system.name}: its layers ({', '.join(layers)}) are the gold ones, as if copied, "
            "and so were not scored; --layers all scores them"
        )
        return replace(system, layers={})


def _reread(chunk: Chunk, tags: int, layers: Mapping[str, int]) -> CorpusBatch:
    values = {name: parse(chunk, column).tags for name, column in layers.items()}
    return replace(parse(chunk, tags), layers={name: each for name, each in values.items() if each})


def dev_accuracy(dev: Iterable[Any], tagger: Engine) -> Callable[[Parameters], float]:
    """A function that scores the rounds of a refinement on `dev`, which is read only once."""
    trial = Trial(dev, [tagger], layers="none")
    evaluator, gold, tagset = trial.evaluator, trial.evaluator.gold, trial.tagset
    names = tagset.rename(tagger.tags) if tagset else tagger.tags
    if set(names).isdisjoint(gold.tags):
        raise TaggerError(
            f"{gold.name}: has none of the model's tags, such as {names[0]!r}, so it cannot tell "
            "one round from another. Choose its tags with --column or --tagset"
        )
    numbers = evaluator.numbers.of(names)
    return lambda each: evaluator.accuracy(
        run_model(Engine(each), gold, numbers, confidence=False).tags
    )
