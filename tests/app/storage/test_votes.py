from dataclasses import replace

import pytest

from app.errors import Conflict, TooLarge
from app.storage import Question, votes
from app.storage.runs import Event
from tests.app.storage.samples import add_run

QUESTION = Question("first", 0, [0, 1])


@pytest.fixture
def run(store):
    return store.runs.ask(store.runs.share(add_run(store).id, "CODE"), QUESTION)


def test_a_vote_that_arrives_after_the_reveal_is_not_counted(store, run):
    store.votes.cast(run, "early", 1)
    revealed = store.runs.ask(run, replace(QUESTION, revealed=True))
    with pytest.raises(Conflict):
        store.votes.cast(run, "late", 0)
    assert store.votes.tally(run.id) == {1: 1}
    store.runs.ask(revealed, replace(QUESTION, id="second"))
    assert store.votes.tally(run.id) == {}


def test_a_full_ballot_box_still_takes_a_change_of_mind(store, run, monkeypatch):
    monkeypatch.setattr(votes, "MOST_VOTERS", 1)
    store.votes.cast(run, "one", 0)
    with pytest.raises(TooLarge):
        store.votes.cast(run, "two", 0)
    store.votes.cast(run, "one", 1)
    assert (store.votes.tally(run.id), store.runs.marks([run.id])[run.id].ballots) == ({1: 1}, 2)


def test_a_step_ends_the_question(store, run):
    assert store.runs.get(run.id).question == QUESTION
    assert store.runs.append(run, Event(b"step", False)).question is None
    with pytest.raises(Conflict):
        store.votes.cast(run, "late", 0)
