"""The compiled scanner of JSON agrees with the standard library."""

import json
import random

from tagger.formats.jsonl.scan import NotAnObject, scan_members


def test_json_objects():
    rng, valid = random.Random(0), 0
    record = {"a": ["x", 'é"\\', None], "b": {"c": [1, -2.5e-30, True, []], "": {}}, "d": False}
    for _ in range(10_000):
        line = list(json.dumps(record, separators=rng.choice([(",", ":"), (" , ", " : ")])))
        at = rng.randint(0, len(line))
        line[at : at + rng.choice([0, 1, 5])] = rng.choices(
            '"\\,:[]{}0.eu- \t', k=rng.randint(0, 2)
        )
        line = "".join(line)
        try:
            expected = json.loads(line)
        except ValueError:
            expected = None
        try:
            members = scan_members(line.encode())
        except NotAnObject:
            assert not isinstance(expected, dict), line
        else:
            pairs = zip(members.keys.strings(), members.values.strings(), strict=True)
            assert {json.loads(f'"{key}"'): json.loads(value) for key, value in pairs} == expected
            valid += 1
    assert valid > 500


def test_escapes_in_tokens_and_tags(read):
    words = ['a"b', "\\", "é", "\U0001f600", "a\tb", "/"]
    for plain in False, True:
        line = json.dumps({"id": [1], "tokens": words, "tags": words[::-1]}, ensure_ascii=plain)
        assert read(f'{line}\n{{"tokens": []}}\n\n{{"tokens": ["x"], "tags": null}}') == [
            list(zip(words, words[::-1], strict=True)),
            [("x", None)],
        ]


def test_other_members_by_name(read):
    line = '{"words": ["a"], "pos_tags": ["D"]}'
    assert read(line, word_column="words", column="pos_tags") == [[("a", "D")]]
