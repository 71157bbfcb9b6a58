"""Why a sentence got its tags. Every term and score is a natural logarithm, and at most 0."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tagger.hmm.display import BEST, RULED_OUT, RUNNER_UP, Arrow, Box, as_logarithm, draw
from tagger.reports.tables import TitledTable, counted, percent

CLUES_SHOWN = 8


class Candidate(NamedTuple):
    """A tag that a word may take."""

    tag: str
    # The hidden state that the word is in if it has that tag, such as NOUN[-s].
    state: str
    emission: float
    # The part of the emission that is a network's. The rest is the HMM's.
    network: float
    # The summed share of the paths through it, and that as `Tagger.probabilities` softens it.
    posterior: float
    probability: float


class Arc(NamedTuple):
    """A way into a cell from the cell `source` of the column before, or from the start, 0."""

    source: int
    transition: float
    # The source's score, plus the transition, plus the emission.
    score: float
    role: int

    def texts(self, state: str, history: str, *emission: str) -> list[str]:
        path = {BEST: "1", RUNNER_UP: "2"}.get(self.role, "")
        transition, score = as_logarithm(self.transition), as_logarithm(self.score)
        return [path, state, history, transition, *emission, score]


class Cell(NamedTuple):
    """A candidate, with all of its past that the next transition depends on."""

    candidate: Candidate
    # The tag before it, unless the model is of the first order.
    after: str | None
    # Viterbi's back-pointer, then the runner-up's arc if that loses here. Empty if the search
    # dropped every path to the candidate.
    arcs: list[Arc]

    @property
    def role(self) -> int:
        return self.arcs[0].role if self.arcs else RULED_OUT


class Guess(NamedTuple):
    """What the guesser made of an unknown word."""

    # P(tag | spelling) for the likeliest tags, best first.
    tags: dict[str, float]
    # What each clue adds to the score of each of those tags, most telling first.
    clues: dict[str, list[float]]
    # Their scores before any clue.
    bias: list[float]

    def table(self, word: str) -> TitledTable:
        clues = list(self.clues.items())
        rest = [sum(each) for each in zip(*(w for _, w in clues[CLUES_SHOWN:]), strict=True)]
        clues[CLUES_SHOWN:] = [("other clues", rest)] if rest else []
        clues.append(("before any clue", self.bias))
        clues.append(("in all", [sum(each) for each in zip(*(w for _, w in clues), strict=True)]))
        rows = [[clue, *(f"{weight:+z.2f}" for weight in weights)] for clue, weights in clues]
        rows.append(["P(tag | spelling)", *(percent(share, 1) for share in self.tags.values())])
        caption = (
            "The word is unknown. Each clue in its spelling gives each tag points for or against, "
            "and the result goes into the word's emissions."
        )
        return TitledTable(f"The guess for “{word}”", caption, ["The word…", *self.tags], rows)


class Column(NamedTuple):
    word: str
    # Likeliest first.
    candidates: list[Candidate]
    # Those worth showing, in the order of their candidates, dropped ones last.
    # Each one's source is shown too.
    cells: list[Cell]
    guess: Guess | None

    @property
    def hidden(self) -> int:
        """How many candidates have no cell."""
        return len(self.candidates) - len({cell.candidate.tag for cell in self.cells})

    def posteriors(self) -> list[str]:
        """For each cell, its tag's probability in words. A tag that has two cells gives it once."""
        tags = [cell.candidate.tag for cell in self.cells]
        return [
            "" if tag in tags[:row] else _share(cell.candidate.posterior, len(self.candidates) == 1)
            for row, (tag, cell) in enumerate(zip(tags, self.cells, strict=True))
        ]


class Route(NamedTuple):
    """A path. Its score sums its emissions and its transitions, with that to the end."""

    tags: list[str]
    score: float
    # Its share of the probability of all paths.
    posterior: float


@dataclass(frozen=True, repr=False)
class Explanation:
    columns: list[Column]
    # The ways from the last column to the end of the sentence that the two paths take.
    endings: list[Arc]
    best: Route
    # The best of the other paths that the search kept, if it kept any.
    runner_up: Route | None
    # Whether a network has had its say in the emissions.
    rescored: bool
    pruned: bool

    def tagged(self) -> str:
        pairs = zip(self.columns, self.best.tags, strict=True)
        return " ".join(f"{column.word}/{tag}" for column, tag in pairs)

    def verdict(self) -> str:
        best, second = self.best, self.runner_up
        if all(len(column.candidates) == 1 for column in self.columns):
            return (
                f"Each word has one candidate, so there is one path. It scores {best.score:z.2f}."
            )
        opening = (
            f"The best path scores {best.score:z.2f}, and has {_share(best.posterior)} of the "
            "probability of all paths."
        )
        if second is None:
            return f"{opening} No other comes close enough to stay in the search."
        choices = zip(self.columns, best.tags, second.tags, strict=True)
        changes = ", ".join(f"{column.word}/{new}" for column, old, new in choices if old != new)
        odds = math.exp(best.score - second.score)
        return (
            f"{opening} The runner-up, with {changes}, scores {second.score:z.2f} and has "
            f"{_share(second.posterior)}. So the best is {odds:,.{2 * (odds < 100)}f} times as "
            "likely."
        )

    def key(self) -> dict[str, str]:
        """What each kind of figure means, for this model."""
        second_order = any(cell.after for cell in self.columns[0].cells)
        history = "the state before it, and the tag before that" if second_order else "the last one"
        emission = "log P(word | state). A new word counts as if it had been seen once."
        network = (
            "what the network, which reads the whole sentence, adds to the emission. "
            "The tag that it helps most gets 0."
        )
        key = {
            "State": "a tag, which may be split by word (AUX[can]), by last letter (NOUN[-s]) or "
            "by a capital (NOUN[Aa]).",
            "Transition": f"log P(state | {history}).",
            **({"HMM": emission, "Network": network} if self.rescored else {"Emission": emission}),
            "Score": "the score before, plus the terms above. Logs are natural.",
            "Probability": "the summed share of all paths that give the word this tag. "
            "A confidence is this, softened to match how often the model is right.",
        }
        if second_order:
            key["State"] += " It can appear once for each tag that it comes after."
        if self.rescored:
            key["Transition"] += " It is scaled, to weigh it against the network."
        if self.pruned:
            key["Pruning"] = "very unlikely tags are left out. --no-pruning keeps them all."
        return key

    def table(self) -> tuple[list[str], list[tuple[int, list[str]]]]:
        """The trellis as headings, and a row for each arc, with the role that the arc has."""
        rows, histories = [], ["start"]
        for column in self.columns:
            lines = []
            for cell, share in zip(column.cells, column.posteriors(), strict=True):
                state, terms = cell.candidate.state, self._emission_terms(cell.candidate)
                for number, arc in enumerate(cell.arcs):
                    texts = arc.texts(state, histories[arc.source], *terms.values())
                    lines.append((arc.role, [*texts, "" if number else share]))
                if not cell.arcs:
                    lines.append(
                        (RULED_OUT, ["", state, "", "", *terms.values(), "dropped", share])
                    )
            if column.hidden:
                lines.append((RULED_OUT, ["", f"{column.hidden} more"]))
            rows += [
                (role, ["" if n else column.word, *line]) for n, (role, line) in enumerate(lines)
            ]
            histories = [f"{c.after or ''} {c.candidate.state}".lstrip() for c in column.cells]
        for arc in self.endings:
            rows.append(
                (arc.role, ["", *arc.texts("end", histories[arc.source], *[""] * len(terms))])
            )
        return [
            "Word",
            "Path",
            "State",
            "After",
            "Transition",
            *terms,
            "Score",
            "Probability",
        ], rows

    def _emission_terms(self, candidate: Candidate) -> dict[str, str]:
        """A candidate's emission by name, in two parts if a network has a say."""
        parts = {"HMM": candidate.emission - candidate.network, "Network": candidate.network}
        terms = parts if self.rescored else {"Emission": candidate.emission}
        return {name: as_logarithm(term) for name, term in terms.items()}

    def to_svg(self) -> str:
        # The start and the end have a column each, so word i is in column i + 1.
        end = len(self.columns) + 1
        boxes = {(0, 0): Box("start", BEST), (end, 0): Box("end", BEST)}
        headings, arcs = [("", "")], {(end, 0): self.endings}
        for at, column in enumerate(self.columns, 1):
            remarks = ["unknown"] * bool(column.guess)
            remarks += [counted(column.hidden, "more tag")] * bool(column.hidden)
            headings.append((column.word, ", ".join(remarks)))
            for row, (cell, share) in enumerate(
                zip(column.cells, column.posteriors(), strict=True)
            ):
                terms = [("After", cell.after)] if cell.after else []
                score = as_logarithm(cell.arcs[0].score) if cell.arcs else "dropped"
                terms += [*self._emission_terms(cell.candidate).items(), ("Score", score)]
                boxes[at, row] = Box(cell.candidate.state, cell.role, share, terms)
                arcs[at, row] = cell.arcs
        arrows = [
            Arrow(arc.role, (at - 1, arc.source), (at, row), as_logarithm(arc.transition))
            for (at, row), into in arcs.items()
            for arc in into
        ]
        return draw([*headings, ("", "")], boxes, arrows)

    def to_html(self) -> str:
        from tagger.reports.page import render

        return render("explanation", explanations=[self])

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        return f"<Explanation: {self.tagged()}>"


def _share(share: float, alone: bool = False) -> str:
    """Only what has no rival is certain."""
    text = "100%" if alone else percent(share, 1)
    return {"100.0%": ">99.9%", "0.0%": "<0.1%"}.get(text, text)
