"""Bring the contents of an older model file up to the current format, one format at a time."""

from tagger.storage.parts import Contents


def _from_format_1(contents: Contents) -> Contents:
    arrays = {
        name.replace("learned.", "expected_counts.")
        .replace("word_tags.states", "word_tags.tags")
        .replace("word_tags.weights", "word_tags.counts"): array
        for name, array in contents.arrays.items()
    }
    # Arrays were flat, and their shapes were constants of the code.
    for key, shape in {"templates": (-1, 3, 2), "table": (-1, 64), "tag_vectors": (-1, 64)}.items():
        if (name := f"network.{key}") in arrays:
            arrays[name] = arrays[name].reshape(shape)
    values = dict(contents.values)
    values |= {f"settings.{key}": value for key, value in values.pop("settings").items()}
    values |= {"settings.pruned_doubt": 0, "settings.ready_words": 500_000}
    no_traits = {"traits": "", "reporting_verbs_known": False, "splits_units": False}
    values["tokenizer"] = values.pop("habits") | no_traits
    return Contents(arrays, values)


# Format 3 only added optional parts, so format 2 needs no step.
STEPS = [_from_format_1]


def migrate(contents: Contents, version: int) -> Contents:
    for step in STEPS[version - 1 :]:
        contents = step(contents)
    return contents
