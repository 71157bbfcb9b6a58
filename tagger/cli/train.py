"""`tagger train`."""

import warnings
from typing import Annotated

from tagger.cli import checks, options
from tagger.cli.terminal import reading, tell
from tagger.errors import DictionaryWarning

EXAMPLES = """
tagger train treebank.conllu --language fr -o my.tagger
tagger train corpus.vrt --column 3 --preset accurate -o my.tagger
"""
FILES_LISTED = 20


def train(
    files: Annotated[list[str] | None, options.inputs("CORPUS", "Tagged text")] = None,
    *,
    output: options.ModelOutput,
    input: options.Input,
    column: options.Column = None,
    tagset: options.Tagset = None,
    training: options.Training,
    layers: Annotated[
        str,
        options.option(
            options.TRAINING,
            "--layers LAYERS",
            "What to learn beside the tags: all that there is, none, or some of lemma,xpos,feats.",
        ),
    ] = "all",
    lexicon: options.Lexicon = None,
    language: options.Language = None,
    dictionary: options.Dictionary = None,
    companion: Annotated[
        list[str] | None,
        options.option(
            options.TRAINING,
            "--companion CORPUS",
            "A further corpus in the same tags, whose layers may follow other conventions.",
        ),
    ] = None,
    jobs: options.Jobs = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Train a model on tagged text."""
    from tagger.api import Tagger
    from tagger.reports.model_summary import summarise

    checks.check_model_output(output)
    corpus, *companions = (
        input.open(paths, column=column, tagset=tagset, split="train")
        for paths in [files, *([path] for path in companion or ())]
    )
    checks.protect_inputs(output, corpus, *companions, tagset, lexicon, dictionary)
    noted = warnings.catch_warnings(record=True, action="always", category=DictionaryWarning)
    with options.connected(scheduler) as client, reading(corpus, "Training"), noted as caught:
        tagger = Tagger.train(
            corpus,
            layers=layers,
            lexicon=lexicon,
            language=language,
            dictionary=dictionary,
            companions=companions,
            encoding=input.encoding,
            jobs=jobs,
            client=client,
            **options.given(**training._asdict()),
        )
        tagger.save(output)
    notes = [note for each in companions for note in each.notes]
    notes += [str(warning.message) for warning in caught]
    taken = [pair for each in (corpus, *companions) for pair in each.tags_by_source.items()]
    if len(taken) > 1:
        # The files that gave the fewest come first, since those are what a user checks.
        taken.sort(key=lambda pair: pair[1])
        notes += [f"{source}: took {count:,} tags" for source, count in taken[:FILES_LISTED]]
        if rest := taken[FILES_LISTED:]:
            notes.append(f"{len(rest):,} more files: took {sum(n for _, n in rest):,} tags")
    for note in notes:
        tell(note)
    facts = summarise(tagger.model.parameters)
    hidden = f", and {facts['raw_tokens']:,} untagged tokens" if facts["raw_tokens"] else ""
    learned = f", with the layers {', '.join(tagger.layers)}" if tagger.layers else ""
    tell(
        f"Saved {output}: {len(facts['tags']):,} tags and {facts['words']:,} words, "
        f"from {facts['tokens']:,} tokens in {facts['sentences']:,} sentences{hidden}{learned}"
    )
