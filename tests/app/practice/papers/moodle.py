"""Moodle's reading of a Cloze question and its marking of a field, after its question/type/multianswer."""

import base64
import html
import re
from typing import NamedTuple
from xml.etree import ElementTree

START = re.compile(r"\{(\d*):(NUMERICAL|MULTICHOICE):")
NUMBER = r"-?(?:\d+\.?\d*|\.\d+)"


class Answer(NamedTuple):
    right: bool
    text: str  # as HTML
    feedback: str


class Field(NamedTuple):
    marks: int
    kind: str
    answers: list[Answer]

    def matching(self, response):
        """The first answer that fits."""
        if self.kind == "MULTICHOICE":
            return next(answer for answer in self.answers if html.unescape(answer.text) == response)
        for answer in self.answers:
            value, tolerance = map(float, re.fullmatch(f"({NUMBER}):({NUMBER})", answer.text).groups())
            if abs(float(response) - value) <= tolerance + 1e-14 * max(1, abs(value)):
                return answer
        return Answer(False, "", "")


class Question(NamedTuple):
    name: str
    text: str
    feedback: str
    fields: list[Field]
    pictures: list[str]


def imported(xml):
    """The names in the category's path, and the questions."""
    category, *questions = ElementTree.fromstring(xml.encode())
    assert [each.get("type") for each in (category, *questions)] == ["category", *["cloze"] * len(questions)]
    path = re.split("(?<!/)/(?!/)", category.findtext("category/text"))
    return [name.replace("//", "/").strip() for name in path], list(map(_question, questions))


def fields_in(text):
    return [_field(start, text[start.end() :]) for start in START.finditer(text)]


def _question(element):
    pictures, parts = [], [element.find("questiontext"), element.find("generalfeedback")]
    for part in parts:
        files = {file.get("path") + file.get("name"): file.text for file in part.iter("file")}
        assert re.findall(r'@@PLUGINFILE@@([^"]*)', part.findtext("text")) == list(files)
        pictures += [base64.b64decode(content, validate=True).decode() for content in files.values()]
    text, feedback = (part.findtext("text") for part in parts)
    return Question(element.findtext("name/text"), text, feedback, fields_in(text), pictures)


def _field(start, rest):
    answers = []
    for written in re.split(r"(?<!\\)~", re.split(r"(?<!\\)\}", rest)[0]):
        assert not re.match(r"%-?\d+%", written)
        text, *feedback = re.split(r"(?<![\\&])(?<!&amp;)#", written.removeprefix("="), maxsplit=1)
        answers.append(Answer(written.startswith("="), html.unescape(text), html.unescape("".join(feedback))))
    assert any(answer.right for answer in answers)
    assert start[2] == "NUMERICAL" or len(answers) > 1
    return Field(int(start[1]), start[2], answers)
