"""The page speaks in its own words, not the API's."""

import html
import re

import pytest

from app.explanations.choices import CHOICES, LABELS
from app.features import TABS
from engine import METHODS
from tests.clients import HTMX, run_page

NAMES = {name for name in (*LABELS, *(value for values in CHOICES.values() for value in values)) if "_" in name}
JARGON = re.compile("|".join([*NAMES, "your key", "the key", "revision", "Bearer"]))


def jargon_in(reply):
    titles = re.findall(r' (?:title|aria-label|placeholder)="([^"]*)"', reply.text)
    return JARGON.findall(html.unescape(" ".join([re.sub(r"<[^>]*>", " ", reply.text), *titles])))


@pytest.mark.parametrize(
    ("dataset", "settings"),
    [
        ("penguins", {"algorithm": "c45"}),
        ("penguins", {"convention": "rpart", "max_depth": 2}),
        ("titanic", {"algorithm": "chaid"}),
        ("hours-played", {"min_leaf": 2, "pruning": "cost_complexity"}),
    ],
)
def test_no_view_or_dialog_has_an_api_name(client, dataset, settings):
    run = run_page(client, dataset, finish=True, **settings)
    last = client.get(f"/api{run}/tree").json()["nodes"][-1]["id"]
    views = [f"/tabs/{tab.key}" for tabs in TABS.values() for tab in tabs]
    studies = [f"/tabs/studies?study={key}" for key in ("compare", "cross-validation", "forest")]
    methods = [f"?method={method}&node=0" for method in METHODS]
    for path in (*views, *studies, *methods, "/tabs/auto?method=auto", f"?node={last}", "/settings", "/solution"):
        assert jargon_in(client.get(run + path, headers=HTMX)) == [], path
    assert jargon_in(client.get("/mine")) == []


def test_only_the_api_speaks_of_keys_and_revisions(client, stranger):
    run = run_page(client, steps=1)
    for page, api in [
        (stranger.get(run), stranger.get(f"/api{run}")),
        (stranger.get(f"/data/{'0' * 24}"), stranger.get(f"/api/datasets/{'0' * 24}")),
        (client.post(f"{run}/step?revision=0", headers=HTMX), client.post(f"/api{run}/step", json={"revision": 0})),
    ]:
        assert page.status_code == api.status_code >= 400
        assert (jargon_in(page), bool(jargon_in(api))) == ([], True)
