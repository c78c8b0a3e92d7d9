"""Between a run's events and its model. What is in hand is reused, so a move costs the same however long the past."""

from collections.abc import Sequence
from typing import NamedTuple

from app.storage.runs import Event
from engine import PARTS, Ensemble, Job, Model, Task, event_of, is_snapshot, marks_before, model_of

SNAPSHOT_EVERY = 200  # events; opening a single tree reads no more
MOST_BACK = 200  # events that can be undone without reading any
MOST_DROPPED = 1000  # steps, of an event that can
ROUNDS_PER_REPORT = 16


class Back(NamedTuple):
    """The way back over one event: to this step, and on from there by the steps that the event dropped."""

    step: int
    done: bool
    dropped: bytes = b""


WayBack = tuple[Back, ...]  # over each of the last events


def opened(events: Sequence[bytes], task: Task, job: Job) -> tuple[Model, WayBack]:
    """From the last whole event."""
    model = model_of(events, task, job=job)
    score(model, 0, job)
    return model, _additions(events, model)


def undone(model: Model, back: WayBack, count: int) -> tuple[Model, WayBack]:
    staying = len(back) - count
    for at, (step, done, dropped) in reversed(list(enumerate(back[staying:]))):
        if dropped:
            model = model.replaced_by(model_of([dropped], model.task, model.at(step)))
        elif at == 0:  # or else the next goes further back anyway
            model = model.at(step, done)
    return model, back[:staying]


def followed(before: Model, back: WayBack, events: Sequence[bytes], job: Job) -> tuple[Model, WayBack]:
    """By later events or, if the first is whole, by any."""
    model = before.replaced_by(model_of(events, before.task, before, job))
    common, additions = before.last_common_step(model), _additions(events, model)
    score(model, common, job)
    if is_snapshot(events[0]) or len(additions) < len(events) - 1:
        return model, additions
    back = further_back(back, before, min(common, additions[0].step) if additions else common)
    return model, (*back, *additions)[-MOST_BACK:]


def event_after(before: Model, model: Model, common: int, position: int, job: Job) -> Event:
    """An ensemble is stored whole only when most of it is dropped, since that stores all its members again."""
    is_whole = before.step > 2 * common if isinstance(model, Ensemble) else (position - 1) % SNAPSHOT_EVERY == 0
    start = 0 if is_whole else common + 1
    return Event(event_of(model, start, job), whole=not start)


def further_back(back: WayBack, before: Model, common: int) -> WayBack:
    """After an event that kept this model's steps up to `common`."""
    if common < 0 or before.step - common > MOST_DROPPED:
        return ()
    dropped = event_of(before, common + 1) if common < before.step else b""
    return *back[1 - MOST_BACK :], Back(common, before.is_done(), dropped)


def score(model: Model, since: int, job: Job) -> None:
    """An ensemble's rounds from that step on. Replies need them, and here the work gives way and can be stopped."""
    if isinstance(model, Ensemble):
        first, parts = model.rounds_at(max(since, 0)), [part for part in PARTS if len(model.task.parts[part])]
        for rounds in range(first + ROUNDS_PER_REPORT, model.rounds + ROUNDS_PER_REPORT, ROUNDS_PER_REPORT):
            for part in parts:
                job.report("Scoring the trees", (rounds - ROUNDS_PER_REPORT) / model.rounds)
                model.score(part, model.step_after(min(rounds, model.rounds)))


def _additions(events: Sequence[bytes], model: Model) -> WayBack:
    return tuple(Back(*mark) for mark in marks_before(events[-MOST_BACK:], model))
