"""Every topic as Moodle XML and as LaTeX, against our own marking."""

import html
import re
from functools import cache
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from app.practice.exercises import CRITERIA, TOPICS, ExerciseKind, ExerciseParameters
from app.practice.generating import exercise, secret_exercise
from app.practice.marking import Figure
from app.practice.paper import Paper, PaperQuestion
from app.practice.papers import latex, moodle
from app.practice.papers.accepted import accepted, mark_alone
from tests.app.practice.papers.moodle import fields_in, imported
from tests.typesetting import typeset

KINDS = {topic: {"topic": topic} for topic in TOPICS} | {
    name: {"criterion": name} for name in CRITERIA if name != "entropy"
}
TITLE = "/Week 3: árboles & <b>50%</b> $x_1^2$ #1 {~} ]]> \\input{x} \\fi Деревья 木 \x0b/"
every_kind = pytest.mark.parametrize("kind", KINDS)


@cache
def papers(kind):
    """The largest that is set as homework, and the smallest for self-study."""
    secret = secret_exercise(ExerciseKind(size="large", numeric=True, **KINDS[kind]), "a secret")
    return [Paper(secret), Paper(exercise(ExerciseParameters(seed=1, size="small", **KINDS[kind])))]


@cache
def in_moodle(kind):
    """Each paper with its Moodle question."""
    return list(zip(papers(kind), imported(moodle.write("", papers(kind)))[1], strict=True))


def fields(kind):
    """Each with its paper and its question."""
    for paper, question in in_moodle(kind):
        for asked, field in zip(paper.questions, question.fields, strict=True):
            yield paper, asked, field


@every_kind
def test_the_key_earns_full_marks_in_moodle(kind):
    earned = 0
    for paper, asked, field in fields(kind):
        answer = paper.key[asked.key]
        earned += field.marks * field.matching(asked.options.get(answer, answer)).right
    assert earned == sum(paper.out_of for paper in papers(kind))


def is_right_somehow(paper, asked, number):
    """Moodle reads only a value, so to it 0.950 is 0.95."""
    spellings = {number, *(f"{float(number):.{places}f}" for places in (2, 3))}
    return any(mark_alone(paper, asked, text).right for text in sorted(spellings) if float(text) == float(number))


@every_kind
def test_moodle_marks_as_we_do(kind):
    for paper, asked, field in fields(kind):
        for value, text in asked.options.items():
            assert field.matching(text).right == mark_alone(paper, asked, value).right, (asked.key, text)
        if figure := paper.figures.get(asked.key):
            near = [f"{figure.value + step * 10**-places:.{places}f}" for places in (2, 3, 4) for step in range(-6, 7)]
            for text in (*near, f"{-figure.value:.3f}", "0", "1"):
                assert field.matching(text).right == is_right_somehow(paper, asked, text), (
                    asked.key,
                    text,
                    figure.value,
                )


@every_kind
def test_a_slip_gets_our_message_in_moodle(kind):
    named = 0
    for paper, asked, field in fields(kind):
        figure = paper.figures.get(asked.key)
        for text in [Figure(value).text for _, value in figure.slips] if figure else []:
            if (mark := mark_alone(paper, asked, text)).diagnosis and not is_right_somehow(paper, asked, text):
                assert mark.message in [html.unescape(answer.feedback) for answer in field.answers], (asked.key, text)
                assert field.matching(text).feedback
                named += 1
    assert named or not any(figure.slips for paper in papers(kind) for figure in paper.figures.values())


@every_kind
def test_a_moodle_question_has_all_that_is_given_and_its_feedback_the_solution(kind):
    for paper, question in in_moodle(kind):
        assert question.text.count("<tr") == sum(1 + len(grid.rows) for grid in paper.tables)
        assert all(line in html.unescape(question.text) for line in paper.instructions)
        assert paper.solution[0].text in html.unescape(question.feedback)
        for tree, svg in zip(filter(None, (paper.tree, paper.solved)), question.pictures, strict=True):
            nodes = [each for each in ElementTree.fromstring(svg).iter() if each.get("class", "").startswith("node")]
            assert len(nodes) == tree.nodes


def test_any_title_names_one_category_in_moodle():
    path, questions = imported(moodle.write(TITLE, papers("splits")))
    name = TITLE.replace("<", "‹").replace(">", "›").replace("\x0b", " ")
    assert path == ["$course$", "top", f"Treestep: {name}"]
    assert [question.name for question in questions] == [f"{name} (001)", f"{name} (002)"]


def test_a_menu_keeps_every_sign():
    texts = ["< 3 & > 1", "=a", "%50%b", "{a} ~ #b \\", "&amp;", "]]>"]
    paper = SimpleNamespace(marks=lambda typed: {"k": SimpleNamespace(right=typed["k"] == "]]>", message=typed["k"])})
    gap = moodle.gap(paper, PaperQuestion(key="k", section="", label="", options={text: text for text in texts}))
    (field,) = fields_in(gap)
    assert "]]>" not in gap
    assert field.answers == [(text == "]]>", *[html.escape(text)] * 2) for text in texts]


def test_a_small_figure_is_given_a_small_tolerance():
    tolerance, others = accepted(Figure(0.0019, drift=0.004))
    assert (tolerance, others) == (pytest.approx(0.0004), ["0.001", "0.003"])
    assert accepted(Figure(0.2467, drift=0.002)) == (0.002, ["0.25"])


@every_kind
def test_papers_and_mark_schemes_compile(kind, tmp_path):
    source = latex.write("Homework", papers(kind))
    pages = typeset(source, tmp_path)
    assert "[U+" not in "".join(pages)
    heads = [(at, found[0]) for at, page in enumerate(pages) if (found := re.search(r"(Mark.*p|P)aper \d:", page))]
    assert [head for _, head in heads] == [
        "Paper 1:",
        "Paper 2:",
        "Mark scheme for paper 1:",
        "Mark scheme for paper 2:",
    ]
    assert all(at % 2 == 0 for at, _ in heads)  # the front of a sheet
    sheets, schemes = source.split("\n\\ifschemes\n")
    assert sheets.count(r"\begin{tikzpicture}") == sum(bool(paper.tree) for paper in papers(kind))
    assert schemes.count(r"\begin{tikzpicture}") == sum(bool(paper.solved) for paper in papers(kind))


@every_kind
def test_what_a_mark_scheme_accepts_is_right(kind):
    for paper in papers(kind):
        scheme = latex.write("", [paper]).split("\n\\ifschemes\n")[1].replace(r"\(-\)", "-")
        rows = re.findall(r"^\d+\. & .* & (.*) & (.*) & \d+ ", scheme, re.MULTILINE)
        for asked, cells in zip(paper.questions, rows, strict=True):
            for number in [] if asked.options else re.findall(r"-?\d+(?:,\d{3})*(?:\.\d+)?", " ".join(cells)):
                assert mark_alone(paper, asked, number.replace(",", "")).right, (asked.key, number)


def test_papers_print_without_their_schemes_under_any_title(tmp_path):
    source = latex.write(TITLE + "W" * 80, papers("splits")[1:])
    sheets = "".join(typeset(source.replace(r"\schemestrue", r"\schemesfalse"), tmp_path))
    assert all(words in sheets for words in ("Paper 1:", r"\input{x}", "50%", "[U+6728]"))
    assert "scheme" not in sheets
    assert "Paper 1:" not in "".join(typeset(source.replace(r"\paperstrue", r"\papersfalse"), tmp_path))
