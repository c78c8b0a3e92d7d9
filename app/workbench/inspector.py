"""Which views are shown: one in the inspector, and up to two more beside the tree."""

from dataclasses import dataclass

from markupsafe import Markup

from app.errors import NotFound, Refusal
from app.runs.view import View
from app.web.rendering import render
from app.workbench.extensions import Tab, features_of

MOST_BESIDE = 2


@dataclass(frozen=True)
class Inspector:
    view: View
    groups: dict[str, list[Tab]]  # without the tabs that are beside the tree
    group: str
    tab: Tab
    beside: list[Tab]

    @classmethod
    def of(cls, view: View) -> "Inspector":
        offered = tabs_of(view)
        beside = [offered[key] for key in view.query.beside if key in offered][-MOST_BESIDE:]
        free = {key: tab for key, tab in offered.items() if tab not in beside}
        groups = {name: [tab for tab in tabs if tab.key in free] for name, tabs in features_of(view).tabs.items()}
        tab = free.get(view.query.get("tab")) or next(iter(free.values()))
        group = next(name for name, tabs in groups.items() if tab in tabs)
        return cls(view, {name: tabs for name, tabs in groups.items() if tabs}, group, tab, beside)

    def link_with(self, tab: Tab) -> str:
        return self._link([*self.beside, tab][-MOST_BESIDE:], tab=None, swap=None)

    def link_without(self, tab: Tab) -> str:
        return self._link([other for other in self.beside if other is not tab])

    def content(self, tab: Tab) -> Markup | None:
        """None if the page is to fetch it."""
        return None if self.view.task.cells >= tab.lazy_from else tab_content(self.view, tab)

    def _link(self, beside: list[Tab], **changes: object) -> str:
        return self.view.link(beside=".".join(tab.key for tab in beside), **changes)


def tabs_of(view: View) -> dict[str, Tab]:
    return {tab.key: tab for tabs in features_of(view).tabs.values() for tab in tabs if tab.applies(view)}


def tab_named(view: View, key: str) -> Tab:
    if (tab := tabs_of(view).get(key)) is None:
        raise NotFound("This run has no such view. Reload the page.")
    return tab


def tab_content(view: View, tab: Tab) -> Markup:
    """A view's refusal stays inside it."""
    try:
        return Markup(render(view.request, tab.template, view=view, data=tab.content(view)))
    except Refusal as refusal:
        return Markup('<p class="empty">{}</p>').format(refusal)
