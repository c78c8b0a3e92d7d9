"""Editing a run's data: what is kept, what is shown, and that nothing typed is lost unasked."""

from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect

from app.config import Config
from app.datasets.service import CellEdit, Edit
from app.runs.changes import CellChange, table_changes, tree_changes
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.storage import Store
from engine.data.sampling import Role
from engine.growth.overrides import Override
from engine.jobs import Job
from engine.pruning.plan import Pruner
from tests.app.classroom.room import TENNIS
from tests.browsing import assert_accessible, open_run
from tests.clients import ok, run_page

LETTERS = "x,kind,y\n" + "".join(f"{n}.5,{'pqr'[n % 3]},{'ab'[n % 7 < 3]}\n" for n in range(60))


@pytest.fixture
def app(tmp_path):
    with closing(Store(f"sqlite:///{tmp_path / 'treestep.db'}")) as store:
        yield Services(store, Config())


def started(app, csv=LETTERS, *edits, **settings):
    dataset = app.datasets.add("ann", csv.encode(), "table.csv").id if "\n" in csv else csv
    run = app.runs.create("ann", RunSettings(dataset=dataset, **settings))
    for edit in edits:
        run = app.runs.change("ann", run.row.id, None, edit).after
    return run


def rerun(app, run, *cells, **more):
    edit = Edit(cells=[CellEdit(row=row, column=column, text=text) for row, column, text in cells], **more)
    new = app.library.rerun("ann", run.row.id, edit, Job())
    reopened = app.library.open_saved("bob", app.library.save("ann", new.row.id)[1], Job())
    assert np.array_equal(reopened.model.task.roles, new.model.task.roles)
    return new


def changes(old, new):
    return table_changes(old.model.task, new.model.task, new.row.origin.removed)


@pytest.mark.parametrize("target", ["y", "x"])
def test_rows_keep_their_roles_and_new_ones_train(app, target):
    old = started(app, target=target, validation=0.3, test=0.2)
    new = rerun(app, old, (9, "y", "a"), (20, "x", "99.5"), removed=[3, 59], added=[["70.5", "s", "b"]])
    assert new.model.task.roles.tolist() == [*np.delete(old.model.task.roles, [3, 59]), Role.TRAIN]
    found = changes(old, new)
    assert found.cells == [CellChange(10, "y", "b", "a"), CellChange(21, "x", "20.5", "99.5")]
    assert (list(found.removed), found.added, found.now_training) == ([4, 60], [("70.5", "s", "b")], [])


def test_a_row_moves_only_for_its_target(app):
    old = started(app, LETTERS + "60.5,p,\n", validation=0.3)
    new_class, blanked = old.model.task.rows["validation"][:2].tolist()
    new = rerun(app, old, (new_class, "y", "c"), (blanked, "y", ""), (60, "y", "a"))
    expected = old.model.task.roles.copy()
    expected[[new_class, blanked, 60]] = Role.TRAIN, Role.UNUSED, Role.TRAIN
    assert np.array_equal(new.model.task.roles, expected)
    assert changes(old, new).now_training == [new_class + 1, 61]


def test_neither_an_emptied_row_nor_a_line_break_shifts_the_others_roles(app):
    old = started(app, LETTERS.replace("\n2.5,r", '\n2.5,"two\nlines"'), validation=0.3)
    new = rerun(app, old, *((5, column, "") for column in ("x", "kind", "y")))
    used = new.model.task.roles[new.model.task.roles != Role.UNUSED]
    assert np.array_equal(used, np.delete(old.model.task.roles, 5))


def test_removing_every_validation_row_leaves_a_run_without_any(app):
    old = started(app, validation=0.1)
    new = rerun(app, old, removed=old.model.task.rows["validation"].tolist())
    assert (new.model.task.settings.validation, new.model.metric("validation")) == (0, None)


@pytest.mark.parametrize("method", ["reduced_error", "pessimistic", "cost_complexity"])
def test_pruning_from_the_menu_is_kept(app, method):
    old = started(app, "noisy", lambda model: model.stepped(), lambda model: model.pruned((Pruner(method=method),)))
    task = old.model.task
    row = int(task.rows["validation"][0])
    new = rerun(app, old, (row, task.target.name, task.target.spell(task.target.values[row])))
    assert (new.model.leaves, tree_changes(old.model, new.model)) == (old.model.leaves, [])
    assert old.model.leaves < old.model.at(0).stepped().leaves


@pytest.mark.parametrize("more", [1, 3, 1000])
def test_a_split_by_hand_is_kept_and_the_tree_goes_as_far(app, more):
    by_hand = Override(attribute="kind", groups=[["p"], ["q", "r"]])
    old = started(app, LETTERS, lambda model: model.split_at(0, by_hand).stepped(more), validation=0)
    new = rerun(app, old, removed=[0], added=[["0.5", "p", "b"]])  # the same rows, but the labels get other codes
    assert (tree_changes(old.model, new.model), new.model.tree.step) == ([], old.model.tree.step)


def test_trees_are_compared_by_labels_and_not_by_their_codes(app):
    old = started(app, TENNIS.decode(), lambda model: model.stepped(), algorithm="id3")
    first, second, *_ = zip(*old.model.task.table.texts(), strict=True)
    reordered = rerun(app, old, removed=[0, 1], added=[list(first), list(second)])
    assert reordered.model.task.classes != old.model.task.classes
    assert tree_changes(old.model, reordered.model) == []
    flipped = rerun(app, old, (5, "Wind", "Weak"))
    [(was, now)] = tree_changes(old.model, flipped.model)  # a No among the rainy days with weak wind
    assert was == now == old.model.tree.children(old.model.tree.children(0)[2])[0]


def test_only_the_owner_sees_the_changes_and_only_while_the_old_run_is_there(client, stranger):
    old = run_page(client, csv="x,y\n1.5,a\n2.5,b\n3.5,b\n", finish=True)
    reply = client.post(f"{old}/data?method=tidy&node=1", data={"cell": ["1.5", "a", "2.5", "a", "3.5", "b"]})
    new, _, place = reply.headers["location"].partition("?")
    assert place == "method=tidy"
    ok(client.post(f"/api{new}/share"))
    pages = f"{new}?node=0", f"{new}/changes"
    assert all(old in client.get(path).text for path in pages)
    assert not any(old in stranger.get(path).raise_for_status().text for path in pages)
    client.delete(f"/api{old}")
    assert not any(old in client.get(path).raise_for_status().text for path in pages)


def test_closing_the_editor_asks_first_and_the_new_run_shows_what_changed(page):
    old = open_run(page, "play-tennis", finish=True, algorithm="id3").removeprefix("/api")
    asked = []
    page.on("dialog", lambda prompt: (asked.append(prompt.type), prompt.dismiss()))
    cell, editor = page.get_by_label("PlayTennis, row 3", exact=True), page.locator("dialog[open] #cell-editor")
    page.click("#to-data")
    cell.press("Escape")
    expect(page.locator("#cell-editor")).to_have_count(0)

    page.click("#to-data")
    page.get_by_label("Remove row 1", exact=True).check()
    page.get_by_role("button", name="Close").click()
    page.click("#discard-edits")
    expect(page.locator("#cell-editor")).to_have_count(0)

    page.click("#to-data")
    cell.fill("No")
    for _ in range(3):  # a browser lets only the first be cancelled
        page.keyboard.press("Escape")
        expect(editor.locator("#keep-editing")).to_be_focused()
    assert_accessible(page)
    page.click("#keep-editing")
    expect(cell).to_be_focused()
    page.get_by_role("link", name="See the columns").click(no_wait_after=True)
    page.get_by_label("PlayTennis, row 7", exact=True).fill("No")
    page.click("#save-edits")

    expect(page.locator("#edited")).to_contain_text(
        "2 cells changed since the old run. The tree went from 5 leaves to 10."
    )
    expect(page.locator("#old-run")).to_have_attribute("href", old)
    assert asked == ["beforeunload"]
    page.click("#to-changes")
    expect(page.locator("#table-changes tbody tr > *")).to_have_text(
        ["3", "PlayTennis", "Yes", "No", "7", "PlayTennis", "Yes", "No"]
    )
    expect(page.locator(".node-change > *")).to_have_text(
        ["The root", "split on Outlook: Sunny | Overcast | Rain", "split on Humidity: High | Normal"]
    )
    assert_accessible(page)
