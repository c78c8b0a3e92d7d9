"""What every page pays for: its links, and letting go of what it showed."""

import gc
import weakref

import jinja2
from starlette.requests import Request

from app.main import create_app
from app.web import path_for
from app.web.templating import rendered, templates


def test_a_path_is_the_routers_own_whatever_its_parameters():
    app = create_app()
    request = Request({"type": "http", "app": app, "root_path": "/trees"})
    for route, parameters in [
        ("workbench", {"run_id": "a1"}),
        ("prune_here", {"run_id": "{0}", "node": 7}),
        ("prune_here", {"node": 8, "run_id": "b2"}),
        ("static", {"path": "features/a{b}.css"}),
        ("static", {"path": ""}),
    ]:
        assert path_for(request, route, **parameters) == f"/trees{app.url_path_for(route, **parameters)}"


def test_a_rendering_holds_on_to_nothing(monkeypatch):
    own = {"outer": "{% include 'inner' %}", "inner": "{% macro size() %}{{ rows | length }}{% endmacro %}{{ size() }}"}
    monkeypatch.setattr(templates, "loader", jinja2.DictLoader(own))
    monkeypatch.setattr(templates, "cache", {})
    rows = {1, 2}
    held = weakref.ref(rows)
    gc.disable()
    try:
        assert rendered("outer", {"rows": rows}) == "2"
        del rows
        assert held() is None
    finally:
        gc.enable()
