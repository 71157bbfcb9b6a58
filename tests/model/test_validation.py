"""Each check on a model file has a kind of damage that it is the first to refuse."""

import ast
import traceback
from pathlib import Path

import numpy as np
import pytest

from tagger import Tagger, read_corpus
from tagger.errors import ModelError
from tagger.model.counts import ENDING, FAMILY
from tagger.model.rescorers.student.weights import AnalysisHead
from tagger.storage import model_file, parts, validation
from tagger.storage.parts import Contents

DISTILLED = Path(__file__).parents[1] / "released" / "format-2" / "scripts-distilled.tagger"
MORPHOLOGY, LEMMATISER = "layers.morphologies.0", "layers.lemmatiser"
GONE = object()


def put(value, at=-1):
    def edit(array):
        array = array.copy()
        array[at] = value
        return array

    return edit


def shorter(array):
    return array[:-1]


def emptied(array):
    return array[:0]


def narrower(array):
    return array[:, :-1]


def strings(name, *texts):
    data = np.frombuffer("".join(texts).encode(), np.uint8)
    return {f"{name}.data": data, f"{name}.ends": np.cumsum([*map(len, texts)], dtype=np.int32)}


def last_state(kind, owner):
    return {"counts.states.kinds": put(kind), "counts.states.owners": put(owner)}


def many_states():
    names = [f"counts.states.{name}" for name in ("tags", "kinds", "owners")]
    return dict.fromkeys(names, lambda array: np.resize(array, 12_001))


def too_many_parts(bounds):
    return np.append(np.zeros(len(bounds) - 1, np.int32), np.int32(1000))


# The words of each error, and the parts that are replaced, edited, or GONE with all their own.
DAMAGE = [
    ("bias has the wrong type", {"guesser.bias": lambda bias: bias.astype(np.int16)}),
    ("order has the wrong type", {"settings.order": "2"}),
    ("strings of counts.words do not line up", {"counts.words.ends": shorter}),
    ("can't decode", {"counts.words.data": put(0xFF)}),
    (
        "within a character",
        strings("lexicon.words", "é") | {"lexicon.words.ends": np.int32([1, 2])},
    ),
    ("too many provenance", {f"provenance.sources.{i}.name": "" for i in range(1001)}),
    ("no tags", {"counts.tags": []}),
    ("a tag is not a name", {"counts.tags": lambda tags: [1, *tags[1:]]}),
    ("a tag is listed twice", {"counts.tags": lambda tags: [tags[1], *tags[1:]]}),
    ("the words is listed twice", strings("counts.words", "a", "a")),
    ("word counts do not line up", {"counts.word_tags.counts": shorter}),
    ("word tags are out", {"counts.word_tags.tags": put(99)}),
    ("word counts are out", {"counts.word_tags.counts": put(np.nan)}),
    ("states do not line up", {"counts.states.owners": shorter}),
    ("state tags", {"counts.states.tags": put(99)}),
    ("too many states", many_states()),
    ("state kinds", {"counts.states.kinds": put(4)}),
    ("state owners", last_state(FAMILY, 10**6)),
    ("state endings", last_state(ENDING, 0)),
    ("no open state", {"counts.states.tags": np.zeros_like}),
    ("trigrams do not line up", {"counts.trigrams.counts": shorter}),
    ("trigram tags", {"counts.trigrams.earlier_tags": put(99)}),
    ("trigram states", {"counts.trigrams.previous_states": put(-1)}),
    ("trigram states", {"counts.trigrams.states": put(10**6)}),
    ("trigram counts", {"counts.trigrams.counts": put(-1)}),
    ("unchained counts do not", {"counts.unchained": shorter}),
    ("unchained counts are out", {"counts.unchained": put(np.inf)}),
    ("word tags are out", {"expected_counts.word_tags.tags": put(99)}),
    ("frequencies do not", {"expected_counts.frequency": shorter}),
    ("frequencies are out", {"expected_counts.frequency": put(-1)}),
    ("guesser has other tags", {"guesser.bias": shorter}),
    ("guesser's table", {"guesser.table": emptied}),
    ("templates have a wrong shape", {"network.templates": narrower}),
    ("network's traits", {"network.templates": put(99, (0, 0, 0))}),
    ("network's distances", {"network.templates": put(4, (0, 0, 1))}),
    ("network's table", {"network.table": narrower}),
    ("network has other tags", {"network.tag_vectors": shorter}),
    ("network's weights", {"network.tag_vectors": put(np.nan)}),
    ("least doubt", {"network.least_doubt": 2.0}),
    ("sure lead", {"network.sure_lead": -1.0}),
    ("no bucket", {"dictionary.buckets": np.zeros(1, np.int32)}),
    ("buckets do not line up", {"dictionary.buckets": put(10**6, 1)}),
    ("entries have a wrong shape", {"dictionary.entries": narrower}),
    ("no headword", strings("dictionary.lemmas")),
    ("lemmas' sizes", strings("dictionary.lemmas", "a" * 129)),
    ("paradigms have a wrong shape", {"dictionary.paradigms": narrower}),
    ("paradigms do not line up", {"dictionary.paradigm_of": shorter}),
    ("paradigms' numbers", {"dictionary.paradigm_of": put(10**6)}),
    ("paradigms are out", {"dictionary.paradigms": put(-1)}),
    ("lexicon words is listed twice", strings("lexicon.words", "a", "a")),
    ("lexicon do not line up", {"lexicon.tags": shorter}),
    ("lexicon word has no tag", {"lexicon.bounds": put(0, 1)}),
    ("lexicon tags", {"lexicon.tags": put(99)}),
    ("beam is out of range", {"settings.beam": -1}),
    ("order is not", {"settings.order": 3}),
    ("fraction is over 1", {"settings.word_power": 2}),
    ("too weak", {"settings.backoff": 0}),
    ("guesser_passes", {"settings.guesser_passes": 0}),
    ("guesser_rate", {"settings.guesser_rate": 11}),
    ("max_candidates", {"settings.max_candidates": 0}),
    ("column is unknown", {"column": "UPOS"}),
    ("layers have other tags", {"layers.tags": shorter}),
    ("a layer is unknown", {f"{MORPHOLOGY}.names": ["feats", "head"]}),
    ("lemmatiser is missing", {LEMMATISER: GONE}),
    ("listed lemmas is listed twice", strings("layers.listed.keys", "a", "a")),
    ("listed lemmas do not line up", strings("layers.listed.lemmas", "")),
    ("analyses do not line up", strings(f"{MORPHOLOGY}.values", "a")),
    ("analyses do not line up", {f"{MORPHOLOGY}.tag_bounds": shorter}),
    ("parts do not line up", {f"{MORPHOLOGY}.parts": shorter}),
    ("the parts are out", {f"{MORPHOLOGY}.parts": put(10**6)}),
    (
        "numbers of parts",
        {f"{MORPHOLOGY}.part_bounds": too_many_parts, f"{MORPHOLOGY}.parts": np.zeros(1000, "i4")},
    ),
    ("settling counts", {f"{MORPHOLOGY}.settling_counts": put(0)}),
    ("of analyses does not line up", {f"{MORPHOLOGY}.words.rows": np.flip}),
    ("the endings are out", {f"{MORPHOLOGY}.endings.rows": put(2**64 - 1)}),
    ("counts of lemmas", {f"{MORPHOLOGY}.lemmas.counts": put(0)}),
    ("attributes do not line up", {f"{MORPHOLOGY}.attributes": narrower}),
    ("layer's unit", {f"{MORPHOLOGY}.unit": 128}),
    ("layer's table", {f"{LEMMATISER}.weights": emptied}),
    ("too many final letters", {f"{LEMMATISER}.final_letters": np.zeros(65, np.int32)}),
    ("edit rules do not line up", {f"{LEMMATISER}.reaches": shorter}),
    ("rules' cases", {f"{LEMMATISER}.rules": put(4, (-1, 0))}),
    ("rules' cuts", {f"{LEMMATISER}.rules": put(-1, (-1, 2))}),
    ("rules' additions are out", {f"{LEMMATISER}.rules": put(10**6, (-1, 5))}),
    ("additions do not line up", {f"{LEMMATISER}.rules": put([1, 0, 0], (-1, slice(3, 6)))}),
    ("rules' letters", {f"{LEMMATISER}.letters": put(0x110000)}),
    ("readings' tags", {f"{LEMMATISER}.readings": put(99, (-1, 0))}),
    ("the readings are out", {f"{LEMMATISER}.readings": put(-2, (-1, 2))}),
    ("readings' rules", {f"{LEMMATISER}.readings": put(10**6, (-1, 3))}),
    ("reaches", {f"{LEMMATISER}.reaches": put(65)}),
    ("the readings are out", {f"{LEMMATISER}.words.rows": put(2**64 - 1)}),
    ("the stems are out", {f"{LEMMATISER}.stems.rows": put(2**64 - 1)}),
    ("the cuts are out", {f"{LEMMATISER}.cuts.rows": put(2**64 - 1)}),
]
STUDENT_DAMAGE = [
    ("student's table", {"student.keys": shorter}),
    ("odd width", {"student.table": narrower}),
    ("student's layers do not line up", {"student.hidden.weights": narrower}),
    ("student's layers do not line up", {"student.analysis_head.first_scores.scales": shorter}),
    ("student's layers do not line up", {"student.analysis_head.second_scores.weights": narrower}),
    ("student's biases", {"student.hidden.biases": put(2**30)}),
    ("student's scales", {"student.hidden.scales": put(-1)}),
    ("analyses are of no layer", {"layers": GONE}),
    ("student's analyses are out of range", {"student.analysis_head.analyses": put(10**6)}),
    ("analyses are out of order", {"student.analysis_head.analyses": np.flip}),
    (
        "both a network and a student",
        {
            "network.templates": np.zeros((1, 3, 2), np.int32),
            "network.table": np.zeros((1, 64), np.int8),
            "network.tag_vectors": lambda _: np.zeros((len(Tagger.load(DISTILLED).tags), 64), "f4"),
        },
    ),
]
CASES = [("full", *case) for case in DAMAGE] + [("student", *case) for case in STUDENT_DAMAGE]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """Between them, the two models have every optional part."""
    lexicon = tmp_path_factory.mktemp("lexicon") / "words.tsv"
    lexicon.write_text("walks\tVERB\twalk\nkicks\tNOUN\tkick\n", encoding="utf-8")
    sentences = [*read_corpus(DISTILLED.parents[1] / "layered.conllu"), [("a", None), ("b", "X")]]
    forms = {word: word[:4] for sentence in sentences for word, _ in sentence}
    full = Tagger.train(sentences, preset="accurate", lexicon=lexicon, dictionary=forms)
    distilled = model_file.load(DISTILLED)
    student = distilled.student
    scores = student.first_scores, student.second_scores
    head = AnalysisHead(np.arange(len(student.first_scores.biases), dtype=np.int32), *scores)
    distilled = distilled._replace(student=student._replace(analysis_head=head))
    return {"full": full.model.parameters, "student": distilled}


def damaged(parameters, edits):
    arrays, values = model_file.contents_of(parameters)
    every = arrays | values
    for name, edit in edits.items():
        if edit is GONE:
            every = {key: part for key, part in every.items() if not key.startswith(f"{name}.")}
        else:
            every[name] = edit(every.get(name)) if callable(edit) else edit
    arrays = {key: part.copy() for key, part in every.items() if isinstance(part, np.ndarray)}
    return Contents(arrays, {key: part for key, part in every.items() if key not in arrays})


@pytest.fixture(scope="module")
def refusal(originals, tmp_path_factory):
    path, errors = tmp_path_factory.mktemp("damaged") / "model", {}

    def refusal(number):
        if number not in errors:
            model, _, edits = CASES[number]
            model_file.write(damaged(originals[model], edits), path)
            with pytest.raises(ModelError, match="damaged") as caught:
                model_file.load(path)
            errors[number] = caught.value.__cause__
        return errors[number]

    return refusal


def test_the_undamaged_models_open(originals, tmp_path):
    for parameters in originals.values():
        model_file.write(damaged(parameters, {}), tmp_path / "model")
        assert model_file.load(tmp_path / "model").counts.tags == parameters.counts.tags


@pytest.mark.parametrize("number", range(len(CASES)), ids=[words for _, words, _ in CASES])
def test_damage_is_refused(refusal, number):
    assert CASES[number][1] in str(refusal(number))


@pytest.mark.parametrize("module", [validation, parts])
def test_every_check_is_the_first_to_refuse_something(refusal, module):
    source = Path(module.__file__).read_text(encoding="utf-8")
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    checks = {
        c.lineno: ast.unparse(c)
        for c in calls
        if ast.unparse(c).startswith(("require(", "_check_"))
    }
    for number in range(len(CASES)):
        for frame in traceback.extract_tb(refusal(number).__traceback__):
            if frame.filename == module.__file__:
                checks.pop(frame.lineno, None)
    assert list(checks.values()) == []


@pytest.mark.parametrize("seed", range(5))
def test_a_dictionary_of_random_bytes_does_no_harm(originals, seed, tmp_path):
    """The first four bytes of each entry, which match it to its form, are left as they are."""
    full, chance = originals["full"], np.random.default_rng(seed)
    entries = full.dictionary.entries.copy()
    entries[:, 4:] = chance.integers(0, 256, entries[:, 4:].shape)
    model_file.write(damaged(full, {"dictionary.entries": entries}), tmp_path / "model")
    words = full.counts.words.strings()
    tokens = Tagger.load(tmp_path / "model").annotate([*words, *map(str.upper, words)])
    assert all(token.tag and token.lemma for token in tokens)
