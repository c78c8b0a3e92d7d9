"""Step, Back and Redo with Finer steps ticked, as a browser without scripts presses them."""

import re

import pytest

from tests.app.explanations.reading import words_in
from tests.clients import run_page


class Presser:
    def __init__(self, client, run, query="fine=1"):
        self.client, self.run = client, run
        self.page = client.get(f"{run}?{query}")

    @property
    def shown(self):
        return words_in(re.search(r'<div class="explanation">.*?</h2>', self.page.text, re.DOTALL)[0])

    def press(self, route, times=1):
        seen = []
        for _ in range(times):
            url = f"{self.run}/{route}?{self.page.url.query.decode()}"
            self.page = self.client.post(url, follow_redirects=True).raise_for_status()
            seen.append(self.shown)
        return seen


@pytest.mark.parametrize(
    ("dataset", "algorithm", "presses"), [("play-tennis", "id3", 15), ("golf", "c45", 16), ("titanic", "chaid", 18)]
)
def test_back_retraces_step_and_redo_retraces_back(client, dataset, algorithm, presses):
    presser = Presser(client, run_page(client, dataset, algorithm=algorithm))
    shown = [presser.shown, *presser.press("step", presses)]
    assert any(each.startswith("Step 1") for each in shown[:-1])  # it has passed from one node to the next
    assert presser.press("undo", presses) == shown[-2::-1]
    assert presser.press("undo") == shown[:1]
    last_choice = max(at for at, each in enumerate(shown) if each.startswith("Step"))
    assert presser.press("redo", last_choice) == shown[1 : last_choice + 1]


def test_what_was_done_at_once_is_undone_and_redone_at_once(client):
    presser = Presser(client, run_page(client, "play-tennis", algorithm="id3"))
    start = presser.shown
    presser.press("finish")
    assert presser.press("undo") == [start]
    assert presser.press("redo")[0].startswith("Step 8")
    client.post(f"{presser.run}/nodes/0/split", data={"use": 3})
    assert presser.press("undo")[0].startswith("Step 8")


def test_back_is_a_whole_step_without_finer_steps(client):
    presser = Presser(client, run_page(client, "play-tennis", algorithm="id3"), query="")
    first, _ = presser.press("step", 2)
    assert presser.press("undo") == [first]


def test_a_stage_past_the_last_counts_as_the_last(client):
    presser = Presser(client, run_page(client, "play-tennis", algorithm="id3"), "fine=1&node=0&node_stage=99")
    assert presser.shown.endswith("Wind")
    assert presser.press("undo")[0].endswith("Humidity")
