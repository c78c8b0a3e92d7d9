"""Lessons: guided paths over the workbench. Each is a TOML file here, as docs/practice.md describes."""

import tomllib
from importlib.resources import files

from app.errors import NotFound
from app.lessons.content import Lesson

LESSONS = {
    (key := name.removesuffix(".toml").partition("-")[2]): Lesson.model_validate(
        {"id": key} | tomllib.loads(files(__name__).joinpath(name).read_text("utf-8"))
    )
    for name in sorted(file.name for file in files(__name__).iterdir() if file.name.endswith(".toml"))
}


def lesson_named(key: str) -> Lesson:
    if key not in LESSONS:
        raise NotFound(f"There is no such lesson. The lessons are {', '.join(LESSONS)}.")
    return LESSONS[key]
