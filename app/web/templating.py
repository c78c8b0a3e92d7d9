"""The Jinja environment, for the pages and for exported pictures."""

from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2.runtime import Context

from app.web import figures, static

CONTEXTS = "_contexts"  # of one rendering


class _Context(Context):
    def __init__(self, environment: jinja2.Environment, parent: dict[str, Any], *more: Any, **named: Any) -> None:
        super().__init__(environment, parent, *more, **named)
        parent.get(CONTEXTS, []).append(self)


class _Environment(jinja2.Environment):
    context_class = _Context

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Every import of a template walks through them, which is slow in Jinja's own ChainMap."""
        return super().make_globals(d) if d else self.globals


templates = _Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent.parent / "templates"),
    autoescape=True,  # whatever the file's suffix
    auto_reload=False,
    cache_size=-1,  # a plain dict, with no lock
    bytecode_cache=jinja2.FileSystemBytecodeCache(),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters |= {
    show.__name__: show for show in (figures.fixed, figures.percent, figures.amount, figures.short, figures.plural)
}
templates.globals["feature_files"] = sorted(f"features/{file.name}" for file in static.FOLDER.glob("features/*.*"))


def rendered(template: str, variables: dict[str, object]) -> str:
    """Macros and their context refer to each other, and would hold a page's trees until the collector came by."""
    contexts: list[Context] = []
    try:
        return templates.get_template(template).render(variables | {CONTEXTS: contexts})
    finally:
        while contexts:
            contexts.pop().vars.clear()


def load_templates() -> None:
    """So that no request waits for one to be compiled."""
    for name in templates.list_templates():
        templates.get_template(name)
