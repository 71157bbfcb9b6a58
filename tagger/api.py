"""The `Tagger` class."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, starmap, tee
from typing import TYPE_CHECKING, Any, BinaryIO

from tagger.constants import INDUCTION_ROUNDS, REFINEMENT_ROUNDS, TEACHER
from tagger.corpus.parsing import LAYERS
from tagger.corpus.sentences import batches_of
from tagger.corpus.tag_column import TagColumn
from tagger.decoding.engine import Engine
from tagger.decoding.results import Pairs, Token, pairs_of, tokens_of
from tagger.decoding.tagging import Request, given_tags
from tagger.decoding.texts import tag_text, tag_texts
from tagger.errors import DictionaryWarning, needs_extra
from tagger.files import StrPath
from tagger.languages.named_models import locate
from tagger.model.layers import LayerNames
from tagger.model.lexicon import Lexicon, unknown_tag
from tagger.model.model import Parameters, with_preset
from tagger.parallel import Workers
from tagger.storage import model_file

if TYPE_CHECKING:
    from tagger.decoding.language_model import LanguageModel
    from tagger.explain.explanation import Explanation
    from tagger.formats.reader import Corpus
    from tagger.training.distill.distillation import Comparison
    from tagger.training.distill.optimization import Progress
    from tagger.training.unsupervised.baum_welch import Round
    from tagger.training.unsupervised.suggestion import Suggestion


class Tagger(Engine):
    """A trained part-of-speech tagger. It never changes, so threads may share it."""

    @classmethod
    def load(cls, model: StrPath | None = None, *, preset: str | None = None) -> "Tagger":
        """Open a model file, a downloaded language, or the bundled `en` (the default) or `en-penn`.

        The `fast` preset is the model's HMM alone.
        """
        return cls(with_preset(model_file.load(locate(model)), preset))

    @classmethod
    def train(
        cls,
        sentences: Iterable[Any],
        *,
        preset: str = "fast",
        order: int = 2,
        column: TagColumn = None,
        layers: LayerNames = "all",
        lexicon: StrPath | Mapping[str, Iterable[str]] | None = None,
        language: str | None = None,
        dictionary: StrPath | Mapping[str, str | None] | None = None,
        companions: Iterable[Iterable[Any]] = (),
        encoding: str = "utf-8",
        jobs: int = 1,
        client: Any = None,
    ) -> "Tagger":
        """Learn from `read_corpus(...)`, or from any sentences of (word, tag) pairs.

        The `accurate` preset makes fewer errors than `fast`, and is slower to train and to tag.
        `column` is the CoNLL-U column that the tags belong in, where the sentences do not say.
        `layers` chooses among the lemmas, fine tags and features that the sentences have.
        A `lexicon` lists words with the tags they may take. A `language` code brings its public
        dictionary, and `dictionary` is your own words and their lemmas. `encoding` is that of
        their files. `companions` are further corpora in the same tags, whose layers may differ.
        `jobs` threads, or a Dask `client`'s workers, share the reading; the model is the same.
        """
        from tagger.languages.dictionaries import language_of
        from tagger.training.supervised import train

        entries, lemmas = _listed(lexicon, encoding)
        trained = train(
            sentences,
            preset=preset,
            order=order,
            column=column,
            layers=layers,
            lexicon=entries,
            language=language_of(language, dictionary, encoding),
            companions=companions,
            workers=Workers(jobs, client),
        )
        _warn_of_dictionary(trained)
        return cls(_with_lemmas(trained, lemmas))

    @classmethod
    def induce(
        cls,
        raw_sentences: str | Iterable[Any],
        *,
        lexicon: StrPath | Mapping[str, Iterable[str]] | None = None,
        states: int | None = None,
        seed: int = 0,
        iterations: int = INDUCTION_ROUNDS,
        encoding: str = "utf-8",
        on_round: "Callable[[Round], object] | None" = None,
        jobs: int = 1,
        client: Any = None,
    ) -> "Tagger":
        """Learn from untagged text: the tags of a `lexicon`, or so many `states`, C1, C2 and on.

        `encoding` is that of the lexicon's file.
        """
        from tagger.training.unsupervised.induction import induce

        entries, lemmas = _listed(lexicon, encoding)
        induced = induce(
            raw_sentences,
            entries=entries,
            states=states,
            seed=seed,
            iterations=iterations,
            on_round=on_round,
            workers=Workers(jobs, client),
        )
        return cls(_with_lemmas(induced, lemmas))

    @classmethod
    def distill(
        cls,
        raw_sentences: str | Iterable[Any],
        gold: Iterable[Any],
        *,
        teacher: StrPath = TEACHER,
        work: StrPath | None = None,
        column: TagColumn = None,
        language: str | None = None,
        dictionary: StrPath | Mapping[str, str | None] | None = None,
        encoding: str = "utf-8",
        on_progress: "Callable[[Progress], object] | None" = None,
        on_comparison: "Callable[[Comparison], object] | None" = None,
    ) -> "Tagger":
        """Fine-tune a transformer on `gold`, have it label the raw text, and learn from both.

        `teacher` is a Hugging Face encoder's name or folder. A run that is stopped goes on from
        what it left in the `work` folder. If the HMM, plain or refined, does as well on held-out
        gold sentences, that is the result. This needs the `distill` extra, and the result does not.
        `language`, `dictionary` and `encoding` are as in `train`.
        """
        from tagger.languages.dictionaries import language_of

        with needs_extra("distill"):
            from tagger.training.distill.distillation import distill

        parameters, found = distill(
            raw_sentences,
            gold,
            teacher=os.fspath(teacher),
            work=work,
            column=column,
            language=language_of(language, dictionary, encoding),
            listener=on_progress or (lambda _: None),
        )
        _warn_of_dictionary(parameters)
        if on_comparison:
            on_comparison(found)
        return cls(parameters)

    def refine(
        self,
        raw_sentences: str | Iterable[Any],
        *,
        dev: Iterable[Any] | None = None,
        iterations: int = REFINEMENT_ROUNDS,
        plain: bool = False,
        classes: bool = True,
        on_round: "Callable[[Round], object] | None" = None,
        jobs: int = 1,
        client: Any = None,
    ) -> "Tagger":
        """A tagger that has also learned from running text or sentences, whose tags are ignored.

        With tagged `dev` sentences it is that of the best round, which may be this one. `plain`
        is textbook Baum-Welch, with no anchor and no word `classes`.
        """
        from tagger.evaluation.systems import dev_accuracy
        from tagger.training.unsupervised.refinement import refine

        refined = refine(
            self.model.parameters,
            raw_sentences,
            accuracy_of=None if dev is None else dev_accuracy(dev, self),
            iterations=iterations,
            plain=plain,
            classes=classes,
            on_round=on_round,
            workers=Workers(jobs, client),
        )
        return self if refined is self.model.parameters else type(self)(refined)

    def suggest(
        self, raw_sentences: str | Iterable[Any], tokens: int = 1000, output: StrPath | None = None
    ) -> "list[Suggestion]":
        """So many `tokens` of a text, in its order, whose tags are most worth checking by hand.

        An `output` that ends in .xlsx, .csv or .tsv gets a row for each. Any other gets the whole
        text as CoNLL-U, in which only those have a tag, and `Check=Yes`.
        """
        from tagger.training.unsupervised.suggestion import suggest

        return suggest(self, raw_sentences, tokens, output)

    def save(self, path: StrPath) -> None:
        model_file.save(self.model.parameters, path)

    def tag(
        self, words: Iterable[Any], *, decoder: str = "viterbi", keep_tags: bool = False
    ) -> Pairs:
        """Tag one sentence that is already split into words.

        With `keep_tags`, a word given as a (word, tag) pair keeps that tag, and steers the others.
        """
        if type(words) is list and decoder == "viterbi":
            workspace = self._take()
            pairs = workspace.pairs(words)
            self._idle.append(workspace)
            if pairs is not None:
                return pairs
        return self.tag_sents([self._one_sentence(words)], decoder=decoder, keep_tags=keep_tags)[0]

    def _one_sentence(self, words: Iterable[Any]) -> Iterable[Any]:
        """Lists of two words have the shape of (word, tag) pairs, but are sentences."""
        if isinstance(words, list | tuple):
            seconds = (item[1] for item in words if type(item) is list and len(item) == 2)
            for second in seconds:
                if isinstance(second, str) and second != second.upper() and second not in self.tags:
                    raise TypeError(
                        f"expected one sentence, but {second!r} is no tag of the word before it; "
                        "for a list of sentences, use `tag_sents`, and for pairs, use tuples"
                    )
        return _sentence(words)

    def tag_sents(
        self,
        sentences: Iterable[Any],
        *,
        decoder: str = "viterbi",
        keep_tags: bool = False,
        jobs: int = 1,
        client: Any = None,
    ) -> list[Pairs]:
        """Tag many sentences, each as `tag` would.

        `jobs` threads, or a Dask `client`'s workers, share the decoding. Viterbi under the fast
        preset stays on one thread, as most of its time goes into making the pairs.
        """
        workers = Workers(jobs, client)
        if not hasattr(sentences, "batches"):
            sentences = [*_sentence(sentences)]
            shared_out = (workers.threads > 1 and self.model.rescored) or client
            if decoder == "viterbi" and not shared_out:
                with self._borrowed() as workspace:
                    tagged = workspace.all_pairs(sentences)
                if tagged is not None:
                    return tagged
        work = partial(Tagger.tag_batch, request=Request(decoder, keep_tags=keep_tags))
        batches, ahead = tee(batches_of(sentences, self.column))
        taggings = workers.map(work, self, ahead)
        return [*chain.from_iterable(starmap(pairs_of, zip(batches, taggings, strict=True)))]

    def tag_text(
        self,
        text: str,
        *,
        decoder: str = "viterbi",
        confidence: bool = False,
        layers: LayerNames = None,
    ) -> list[list[Token]]:
        """Split running text as the training corpus was split, and tag it."""
        return tag_text(self, text, Request(decoder, confidence, layers=self.choose_layers(layers)))

    def tag_texts(
        self,
        texts: Iterable[str | None],
        *,
        decoder: str = "viterbi",
        confidence: bool = False,
        layers: LayerNames = None,
    ) -> Iterator[list[list[Token]]]:
        """Yield what `tag_text` gives for each text of a list, a pandas column or a stream.

        A missing value is an empty document. Short texts are far quicker this way than one by one.
        """
        request = Request(decoder, confidence, layers=self.choose_layers(layers))
        return tag_texts(self, texts, request)

    def annotate(
        self,
        words: Iterable[Any],
        *,
        layers: LayerNames = "all",
        decoder: str = "viterbi",
        confidence: bool = False,
        keep_tags: bool = False,
    ) -> list[Token]:
        """Tokens with every layer that the model has, for one sentence that is already split.

        Their offsets are those of the words joined by spaces.
        """
        if type(words) is list and decoder == "viterbi" and not confidence:
            workspace = self._take()
            tokens = workspace.tokens(words, self._annotated(layers))
            self._idle.append(workspace)
            if tokens is not None:
                return tokens
        sentences = [self._one_sentence(words)]
        return self.annotate_sents(
            sentences, layers=layers, decoder=decoder, confidence=confidence, keep_tags=keep_tags
        )[0]

    def annotate_sents(
        self,
        sentences: Iterable[Any],
        *,
        layers: LayerNames = "all",
        decoder: str = "viterbi",
        confidence: bool = False,
        keep_tags: bool = False,
    ) -> list[list[Token]]:
        """What `annotate` gives for each sentence."""
        request = Request(decoder, confidence, 0, keep_tags, self._annotated(layers))
        batches = batches_of(_sentence(sentences), self.column, LAYERS if keep_tags else ())
        return [
            tokens
            for batch in batches
            for tokens in tokens_of(replace(batch, offsets=None), self.tag_batch(batch, request))
        ]

    def _annotated(self, layers: LayerNames) -> tuple[str, ...]:
        """Here "all" may be none."""
        return self.layers if layers == "all" else self.choose_layers(layers)

    def tag_files(
        self,
        inputs: "StrPath | Iterable[StrPath] | Corpus",
        output: StrPath | BinaryIO,
        *,
        to: str | None = None,
        decoder: str = "viterbi",
        confidence: bool = False,
        alternatives: int = 0,
        keep_tags: bool = False,
        layers: LayerNames = None,
        multiwords: str = "split",
        jobs: int = 1,
        client: Any = None,
    ) -> list[str]:
        """Do what `tagger tag` does, in bounded memory, and return its notes on the input.

        `inputs` are paths, or `read_corpus(...)` to name their format or encoding. `output` is a
        file, a binary stream, or a folder (existing, or ending in a slash) for one result each.
        With `multiwords="whole"`, a contraction such as `du` is written as one word.
        """
        from tagger.decoding.files import as_corpus, tag_files

        request = Request(decoder, confidence, alternatives, keep_tags, self.choose_layers(layers))
        corpus = as_corpus(inputs)
        tag_files(self, corpus, output, request, to, Workers(jobs, client), multiwords=multiwords)
        return corpus.notes

    def probabilities(
        self, words: Iterable[Any], *, keep_tags: bool = False
    ) -> list[dict[str, float]]:
        """P(tag | sentence) for each word, likeliest first. Negligible tags are left out."""
        workspace = self._take()
        found = workspace.probabilities(words) if type(words) is list else None
        if found is None:
            [batch] = batches_of([self._one_sentence(words)], self.column)
            given = given_tags(self.model, batch) if keep_tags else None
            found = workspace.probabilities(batch.words.strings(), given) or []
        self._idle.append(workspace)
        return found

    def explain(self, words: Iterable[Any]) -> "Explanation":
        """The trellis behind the tags of one sentence. A notebook draws it."""
        from tagger.explain.trellis import explain

        [batch] = batches_of([self._one_sentence(words)], self.column)
        with self._borrowed() as workspace:
            return explain(self.model, workspace.decoder, batch)

    def score(self, words: Iterable[Any]) -> float:
        """The natural log of the sentence's probability. Unknown words count as one symbol."""
        return self.score_sents([self._one_sentence(words)])[0]

    def score_sents(self, sentences: Iterable[Any]) -> list[float]:
        scores = map(self.language_model.log_probabilities, batches_of(sentences))
        return [score for batch in scores for score in batch.tolist()]

    @cached_property
    def language_model(self) -> "LanguageModel":
        from tagger.decoding.language_model import LanguageModel

        return LanguageModel(self.model)

    def with_lexicon(
        self, lexicon: StrPath | Mapping[str, Iterable[str]], *, encoding: str = "utf-8"
    ) -> "Tagger":
        """A tagger that gives the listed words only their listed tags, and a file's lemmas."""
        tags, parameters = self.model.tags, self.model.parameters
        if not isinstance(lexicon, Mapping):
            from tagger.corpus.lexicon import read_lexicon

            listed = read_lexicon(lexicon, encoding)
            for tag in listed.tag_lines:
                if tag not in tags:
                    raise unknown_tag(listed.locate(tag), tag, tags)
            lexicon, parameters = listed.words, _with_lemmas(parameters, listed.lemmas)
        entries = {**parameters.lexicon.entries(tags), **Lexicon.of(lexicon, tags).entries(tags)}
        return Tagger(parameters._replace(lexicon=Lexicon.of(entries, tags)))

    def typical_words(self, count: int = 10) -> dict[str, list[str]]:
        """The words that most often have each tag, commonest first."""
        from tagger.reports.model_summary import typical_words

        return typical_words(self.model.parameters, count)

    def without_pruning(self) -> "Tagger":
        """A far slower tagger that weighs every tag of every word.

        Its search is exact, and its probabilities are the model's own posteriors, uncalibrated.
        """
        parameters = self.model.parameters
        settings = parameters.settings._replace(
            candidate_floor=0, beam=0, confidence_power=1, pruned_doubt=0
        )
        return Tagger(parameters._replace(settings=settings))

    def __repr__(self) -> str:
        counts = self.model.parameters.counts
        return f"<Tagger: {len(counts.tags):,} tags, {len(counts.words):,} words>"


def _listed(
    lexicon: StrPath | Mapping[str, Iterable[str]] | None, encoding: str
) -> tuple[Mapping[str, Iterable[str]] | None, Mapping[tuple[str, str], str]]:
    """Each word's tags, and the lemmas that a file gives."""
    if lexicon is None or isinstance(lexicon, Mapping):
        return lexicon, {}
    from tagger.corpus.lexicon import read_lexicon

    listed = read_lexicon(lexicon, encoding)
    return listed.words, listed.lemmas


def _warn_of_dictionary(parameters: Parameters) -> None:
    from tagger.languages.dictionaries import dictionary_notes

    for note in dictionary_notes(parameters):
        warnings.warn(note, DictionaryWarning, stacklevel=3)


def _with_lemmas(parameters: Parameters, lemmas: Mapping[tuple[str, str], str]) -> Parameters:
    if not lemmas:
        return parameters
    from tagger.training.layers import with_listed_lemmas

    return with_listed_lemmas(parameters, lemmas)


def _sentence(words: Iterable[Any]) -> Iterable[Any]:
    if isinstance(words, str | bytes):
        raise TypeError("expected a list, not one string; for running text, use `tag_text`")
    return words
