"""What a viewer looks at in a run. It lives in the URL's query, so that a reload, Back and a link all keep it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

from engine import cached_property

OF_THE_NODE = "node_"  # a parameter named so is dropped when the selection moves or the run changes
PREFERENCES = "tab", "beside", "swap", "places", "fine", "present", "study"  # they go along to another run


@dataclass(frozen=True)
class ViewQuery:
    """Features may keep parameters of their own here. `revision`, and names that start with `_`, are not kept.

    A link outlives the tree that it was made for, so a value that makes no sense counts as absent.
    """

    values: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, query: Mapping[str, str]) -> "ViewQuery":
        return cls({name: text for name, text in query.items() if text and name != "revision" and name[:1] != "_"})

    def get(self, name: str, default: str = "") -> str:
        return self.values.get(name, default)

    def number(self, name: str) -> int | None:
        return _whole(self.get(name))

    @property
    def node(self) -> int | None:
        """The selected node. None follows the step."""
        return self.number("node")

    @property
    def step(self) -> int | None:
        """The step being revisited. None is the latest."""
        return self.number("step")

    @property
    def member(self) -> int | None:
        """The ensemble's tree that is open. None is the newest at the step on view."""
        return self.number("member")

    @property
    def method(self) -> str:
        """The pruning method that Step, Play and Finish drive, if any."""
        return self.get("method")

    @property
    def beside(self) -> list[str]:
        """The views that are kept beside the tree."""
        return list(dict.fromkeys(self.get("beside").split(".", 9)))

    def shows(self, tab: str) -> bool:
        return tab == self.get("tab") or tab in self.beside

    @property
    def preferences(self) -> "ViewQuery":
        return ViewQuery({name: text for name, text in self.values.items() if name in PREFERENCES})

    def but(self, **changes: object) -> "ViewQuery":
        """None removes a parameter."""
        moved = not changes.keys().isdisjoint(("node", "step", "member"))
        kept = {name: text for name, text in self.values.items() if not (moved and name.startswith(OF_THE_NODE))}
        if "step" in changes:  # a move along the timeline leaves a tree that was only being looked at
            kept.pop("path_tree", None)
            kept.pop("since", None)
            kept.pop("member", None)
        if "member" in changes:
            kept.pop("node", None)
        return ViewQuery.of(kept | {name: "" if value is None else str(value) for name, value in changes.items()})

    @cached_property
    def encoded(self) -> str:
        return urlencode(self.values)

    def on(self, path: str) -> str:
        return f"{path}?{self.encoded}" if self.values else path


def _whole(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None
