"""Get predictions about the gold text from a model, or from any tagger's output."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tagger.corpus.parsing import Chunk, CorpusBatch, parse
from tagger.corpus.tag_column import TagColumn
from tagger.corpus.tagsets import Tagset
from tagger.decoding.engine import Engine
from tagger.errors import TaggerError
from tagger.evaluation.alignment import align, check_same_words, split_afresh
from tagger.evaluation.evaluator import Evaluator
from tagger.evaluation.inputs import TaggedText, gold_column, read_text, require_layers
from tagger.evaluation.mismatches import check_held_out
from tagger.evaluation.predictions import Predictions, familiarity, run_model
from tagger.formats.reader import Corpus
from tagger.model.layers.names import LayerNames, named_layers
from tagger.model.model import Parameters
from tagger.storage import model_file


@dataclass(frozen=True)
class Trial:
    """The conditions that every system in one evaluation runs under."""

    evaluator: Evaluator
    tagset: Tagset | None
    column: TagColumn
    decoder: str
    raw: bool
    layers: LayerNames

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
    tagset = getattr(dev, "tagset", None)
    gold = read_text(dev, gold_column([tagger], tagset), tagset, "the development corpus")
    evaluator = Evaluator(gold)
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
