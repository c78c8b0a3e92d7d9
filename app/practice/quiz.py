"""What every topic has in common: its questions, and marking them so that a slip costs once."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

from app.errors import Refusal
from app.explanations.blocks import Block, Grid
from app.explanations.formatter import Formatter
from app.practice.exercises import Exercise, Rows
from app.practice.marking import Diagnosis, Figure, Mark, mark_figure, read
from app.practice.themes import Draw
from app.runs.rows import RowQuery
from engine import Model, Node, cached_property, listed, quoted

Answers = Mapping[str, str]

MOST_ROWS = 200  # that are shown; the counts cover them all
FILLER = 3  # boxes with one wrong number, from which it is not taken for working


class Rule(NamedTuple):
    """How an answer follows from earlier ones, which `gives` gets as numbers, or as the values of options."""

    keys: Sequence[str]
    gives: Callable[..., Any]


@dataclass(frozen=True)
class Calculation:
    key: str
    label: str
    figure: Callable[[Answers], Figure]  # of two right ways, it is about the one that the student took
    rules: Sequence[Rule] = ()
    options: dict[str, str] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, key: str, label: str, figure: Figure, *rules: Rule) -> Self:
        return cls(key, label, lambda _: figure, rules)

    @property
    def answer(self) -> str:
        return self.figure({}).text


@dataclass(frozen=True)
class Choice:
    key: str
    label: str
    options: dict[str, str]
    answer: str
    judge: Callable[[str], Mark]
    rules: Sequence[Rule] = ()


Question = Calculation | Choice


class Part(NamedTuple):
    """Questions that share a working."""

    key: str
    title: str
    questions: list[Question]
    working: Callable[[Answers], list[Block]]
    subject: str | None = None  # the attribute or the row that they are about
    split: str | None = None  # that they are about, unless the student is to find it
    counts: Callable[[Answers], Grid | None] = lambda _: None  # the tally that a student would make first


class Quiz(ABC):
    """One topic's questions about one model: a page of Practise, or a paper or a piece of one."""

    diagnoses: ClassVar[Mapping[str, Diagnosis]]  # of its own slips
    title: str
    advice: str  # above the questions in Practise
    shows_tree: ClassVar[bool] = True

    def __init__(self, model: Model, node: Node) -> None:
        self.model, self.node, self.fmt = model, node, Formatter(model.task)

    @classmethod
    @abstractmethod
    def on_run(cls, model: Model, node: int | None) -> Self | None:
        """At that node, or at the first in turn. None if nothing is left to ask."""

    @classmethod
    @abstractmethod
    def drawn(cls, draw: Draw) -> Exercise:
        """As hard as any other of its kind."""

    @classmethod
    @abstractmethod
    def on_paper(cls, exercise: Exercise) -> "Sheet": ...

    @abstractmethod
    def ask(self) -> Iterable[Part]: ...

    @property
    def is_signed(self) -> bool:
        """Whether a figure may be negative. A phone's keypad for decimals has no minus."""
        return self.model.task.regression or self.model.task.settings.ensemble == "gradient_boosting"

    def shown_rows(self) -> Grid | RowQuery:
        """That stay in view in Practise."""
        return RowQuery(node=self.node.id, limit=MOST_ROWS)

    def beside(self) -> list[Grid]:
        """What Practise shows under the tree."""
        return []

    def advanced(self, answers: Answers) -> Model:
        """The run, once the student goes on."""
        return self.model

    def next_on(self, model: Model) -> Self | None:
        """The one after this, on the run that `advanced` gave."""
        return self.on_run(model, None)

    @cached_property
    def parts(self) -> list[Part]:
        return list(self.ask())

    @cached_property
    def questions(self) -> dict[str, Question]:
        return {question.key: question for part in self.parts for question in part.questions}

    def marks(self, answers: Answers) -> dict[str, Mark]:
        """For the answers that are not blank."""
        if unknown := sorted(answers.keys() - self.questions.keys()):
            raise Refusal(f"There is no question {quoted(unknown[0])} here. Answer {listed(list(self.questions), 12)}.")
        return marked(self.questions.values(), answers)

    def require_right(self, key: str, answers: Answers) -> str:
        """The student's answer to a choice, or else the algorithm's."""
        if (mark := self.marks(answers).get(key)) and not mark.right:
            raise Refusal("That choice is not right yet. Correct it, or leave it blank to see the algorithm's.")
        return answers[key].strip() if mark else self.questions[key].answer


class Sheet(NamedTuple):
    """What a topic makes of an exercise."""

    instructions: list[str]
    quizzes: Sequence[Quiz]
    tables: Sequence[Grid] = ()  # by default, the exercise's rows
    tree: Model | None = None  # that is given
    solved: Callable[[], Model | None] = lambda: None
    more: Callable[[], list[Block]] = list  # of the solution, after the questions' working
    spoiled: str | None = None  # the question that a row read into the wrong class spoils, if that slip is looked for


def rows_grid(caption: str, columns: list[str], rows: Rows) -> Grid:
    numbered = [[str(number), *row] for number, row in enumerate(rows, 1)]
    return Grid(caption, ["Row", *columns], numbered, labels=len(columns) + 1, is_numbered=True)


def marked(questions: Iterable[Question], answers: Answers) -> dict[str, Mark]:
    """For the answers that are not blank. A wrong one is carried if it follows from the student's own earlier ones,
    or repeats a slip. A number that only fills boxes is no working, so nothing is carried from it or to it."""
    given = [(question, text) for question in questions if (text := answers.get(question.key, "").strip())]
    figures = {each.key: each.figure(answers) for each, _ in given if isinstance(each, Calculation)}
    typed = {key: read(answers[key], figure.value) for key, figure in figures.items()}
    marks = {
        each.key: _mark_choice(each, text)
        if isinstance(each, Choice)
        else mark_figure(typed[each.key], figures[each.key])
        for each, text in given
    }
    fillers = _fillers({key: number.value for key, number in typed.items() if number}, marks)
    own, charged = dict[str, float | str](), set[str | None]()
    for question, text in given:
        key, mark, number = question.key, marks[question.key], typed.get(question.key)
        if key in fillers or mark.diagnosis == "unreadable":
            continue
        own[key] = number.value if number else text
        if mark.right:
            continue
        following = list(_following(question.rules, own, marks))
        if not number:
            marks[key] = mark._replace(carried=text in following)
        elif any(number.gives(Figure(value, drift=figures[key].drift)) for value in following):
            # Any slip but the earlier answer's own fits only by chance.
            is_named = mark.diagnosis in {*charged, "other_split"} - {None, "rounded_too_early"}
            marks[key] = Mark(False, mark.diagnosis if is_named else "carried_forward", carried=True)
        elif charged.isdisjoint(number.slips(figures[key])):
            charged.add(mark.diagnosis)
        else:
            marks[key] = mark._replace(carried=True)
    return marks


def _mark_choice(choice: Choice, text: str) -> Mark:
    return choice.judge(text) if text in choice.options else Mark(False, "unreadable")


def _fillers(numbers: Mapping[str, float], marks: Mapping[str, Mark]) -> set[str]:
    """The wrong answers whose number is in every box, or is wrong in several."""
    wrong = {key: number for key, number in numbers.items() if not marks[key].right}
    repeats, is_constant = Counter(wrong.values()), len(numbers) > 1 and len(set(numbers.values())) == 1
    return {key for key, number in wrong.items() if is_constant or repeats[number] >= FILLER}


def _following(rules: Sequence[Rule], own: Mapping[str, float | str], marks: Mapping[str, Mark]) -> Iterable[Any]:
    for keys, gives in rules:
        if all(key in own for key in keys) and not all(marks[key].right for key in keys):
            with suppress(ArithmeticError, ValueError):  # such as the logarithm of a negative error
                yield gives(*(own[key] for key in keys))
