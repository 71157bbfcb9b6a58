"""Why a sentence got its tags. Every term and score is a natural logarithm."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tagger.evaluation.wording import Table, percent
from tagger.hmm import drawing
from tagger.hmm.drawing import Arrow, Box, Place

# Besides those on the two paths, a word shows only this many of its likeliest candidates.
CANDIDATES_SHOWN = 5
CLUES_SHOWN = 8
RESCORED = (
    "This model weighs each word's context: its emissions include that, and its transitions "
    "are softened."
)


class Candidate(NamedTuple):
    """A tag that a word may take, and a path that reaches it.

    That is the winner or the runner-up if one passes through, and otherwise the best there is.
    If the beam dropped them all, the last three fields are None.
    """

    tag: str
    # P(tag | the whole sentence), not a logarithm.
    probability: float
    # log P(word | state), less a constant that is the same for all of the word's candidates.
    emission: float
    # The path's candidate in the column before; 0 at the start.
    previous: int | None = None
    transition: float | None = None
    score: float | None = None


class Guess(NamedTuple):
    """What the guesser made of an unknown word."""

    # P(tag | spelling) for the likeliest tags, best first.
    tags: dict[str, float]
    # What each clue adds to the score of each of those tags, most telling first.
    clues: dict[str, list[float]]
    # Their scores before any clue.
    bias: list[float]

    def table(self, word: str) -> Table:
        clues = list(self.clues.items())
        rest = [sum(each) for each in zip(*(w for _, w in clues[CLUES_SHOWN:]), strict=True)]
        clues[CLUES_SHOWN:] = [("other clues", rest)] if rest else []
        clues.append(("before any clue", self.bias))
        rows = [[clue, *(f"{weight:+z.2f}" for weight in weights)] for clue, weights in clues]
        rows.append(["P(tag | spelling)", *(percent(share, 1) for share in self.tags.values())])
        caption = "The word is unknown. Each clue in its spelling adds to the score of each tag."
        return Table(f"The guess for “{word}”", caption, ["The word…", *self.tags], rows)


class Column(NamedTuple):
    word: str
    # Likeliest first.
    candidates: list[Candidate]
    guess: Guess | None


class Route(NamedTuple):
    """A path. Its score sums its emissions and its transitions, whose last ends the sentence."""

    tags: list[str]
    # Its candidate in each column.
    choices: list[int]
    transitions: list[float]
    emissions: list[float]
    score: float


@dataclass(frozen=True, repr=False)
class Explanation:
    columns: list[Column]
    best: Route
    # The best of the other paths that the search kept, if it kept any.
    runner_up: Route | None
    # Whether the accurate preset's network has had its say in the emissions.
    rescored: bool

    def shown(self, position: int) -> list[tuple[int, int, Candidate]]:
        """The number and the role of each candidate of a word that is worth showing."""
        roles = {self.runner_up.choices[position]: drawing.RUNNER_UP} if self.runner_up else {}
        roles[self.best.choices[position]] = drawing.BEST
        return [
            (number, roles.get(number, _plain_role(candidate)), candidate)
            for number, candidate in enumerate(self.columns[position].candidates)
            if number < CANDIDATES_SHOWN or number in roles
        ]

    def verdict(self) -> str:
        return f"{self._margin()} {RESCORED}" if self.rescored else self._margin()

    def _margin(self) -> str:
        opening = f"The best path scores {self.best.score:.2f}"
        if self.runner_up is None:
            return f"{opening}, and no other comes close enough to stay in the search."
        choices = zip(self.columns, self.best.tags, self.runner_up.tags, strict=True)
        changes = ", ".join(f"{column.word}/{new}" for column, old, new in choices if old != new)
        odds = math.exp(self.best.score - self.runner_up.score)
        return (
            f"{opening}. That makes it {odds:,.2f} times as likely as the runner-up, "
            f"which scores {self.runner_up.score:.2f} with {changes}."
        )

    def to_svg(self) -> str:
        # The start and the end have a column each, so word i is in column i + 1.
        places = {(0, 0): (0, 0), (len(self.columns) + 1, 0): (len(self.columns) + 1, 0)}
        ends = Box("start", drawing.BEST), Box("end", drawing.BEST)
        boxes = dict(zip(places, ends, strict=True))
        headings, arrows = [("", "")], []
        for at, column in enumerate(self.columns, 1):
            shown = self.shown(at - 1)
            hidden = len(column.candidates) - len(shown)
            remarks = ["unknown"] * bool(column.guess) + [f"{hidden} more tags"] * bool(hidden)
            headings.append((column.word, ", ".join(remarks)))
            for row, (number, role, candidate) in enumerate(shown):
                tag, probability, emission, previous, transition, score = candidate
                terms = ("emission", emission), ("score", -math.inf if score is None else score)
                places[at, number] = at, row
                boxes[at, row] = Box(tag, role, f"{probability:.0%}", terms)
                source = None if previous is None else places.get((at - 1, previous))
                if role == drawing.OTHER and source and transition is not None:
                    arrows.append(Arrow(role, source, (at, row), transition))
        drawn: set[tuple[Place, Place, float]] = set()
        for role, route in (drawing.BEST, self.best), (drawing.RUNNER_UP, self.runner_up):
            if route:
                stops = [places[at, number] for at, number in enumerate([0, *route.choices, 0])]
                steps = set(zip(stops, stops[1:], route.transitions, strict=False))
                arrows += [Arrow(role, *step) for step in sorted(steps - drawn)]
                drawn |= steps
        return drawing.draw([*headings, ("", "")], boxes, arrows)

    def to_html(self) -> str:
        from tagger.evaluation.page import render

        return render("explanation", explanations=[self])

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        pairs = zip(self.columns, self.best.tags, strict=True)
        return f"<Explanation: {' '.join(f'{column.word}/{tag}' for column, tag in pairs)}>"


def _plain_role(candidate: Candidate) -> int:
    return drawing.RULED_OUT if candidate.score is None else drawing.OTHER
