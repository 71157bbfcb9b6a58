"""The report of an evaluation, and `evaluate`, which makes one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from tagger.corpus.tagsets import Tagset
from tagger.decoding.engine import Engine
from tagger.evaluation.evaluator import Evaluator, Scores
from tagger.evaluation.predictions import Predictions
from tagger.evaluation.systems import Trial
from tagger.files import StrPath
from tagger.formats.reader import Corpus
from tagger.model.layers import LayerNames
from tagger.reports.error_list import ErrorList

# A model, or the sentences that some tagger has tagged.
System = Engine | Iterable[Any]
MODEL_NAMES = "the model", "the other model"


@dataclass(frozen=True, repr=False, kw_only=True)
class Report(Scores):
    _errors: ErrorList = field(compare=False)

    @classmethod
    def of(cls, evaluator: Evaluator, systems: list[Predictions], settings: dict[str, Any]) -> Self:
        """The first system is scored, and compared with the others."""
        systems = [*map(evaluator.in_gold_terms, systems)]
        scores = evaluator.score(systems[0], systems[1:], settings)
        return cls(**vars(scores), _errors=ErrorList(evaluator, systems))

    def to_dict(self) -> dict[str, Any]:
        """What `tagger eval --json` prints."""
        return asdict(Scores(**{each.name: getattr(self, each.name) for each in fields(Scores)}))

    def to_html(self) -> str:
        """One page that needs no other file, no script and no network."""
        from tagger.reports.page import report_page

        return report_page(self)

    def errors(self) -> Iterator[dict[str, Any]]:
        """Each token that any of the systems gets wrong, once for its tag and for each layer."""
        return self._errors.records()

    def write_errors(self, path: StrPath) -> None:
        """Save `errors` as .csv, .xlsx, .jsonl or .json, or else with tabs."""
        self._errors.write(path)

    def __repr__(self) -> str:
        return f"<Report: {self.accuracy:.2%} of {self.tokens:,} tokens>"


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
    trial = Trial(sentences, systems, tagset=tagset, layers=layers, decoder=decoder, raw=raw)

    def run(name: str, system: System, *, in_full: bool = False) -> Predictions:
        if isinstance(system, Engine):
            return trial.ask_model(system, name, in_full=in_full)
        name = "the predicted text" if name in MODEL_NAMES else name
        return trial.read_output(system, name, in_full=in_full)

    found = [run(names[0], model, in_full=True), *map(run, others, others.values())]
    settings = {
        "tagset": trial.tagset and trial.tagset.name,
        "input": raw and "raw",
        "model" if are_models[0] else "predicted": found[0].checksum,
        "against": ",".join(other.checksum for other in found[1:]),
        "decoder": any(are_models) and decoder,
    }
    return Report.of(trial.evaluator, found, settings)


def _by_name(against: Any, name: str) -> Mapping[str, System]:
    if against is None or isinstance(against, Mapping):
        return against or {}
    if isinstance(against, list | tuple) and any(isinstance(s, Engine | Corpus) for s in against):
        return {f"{name} {number}": system for number, system in enumerate(against, 1)}
    return {name: against}
