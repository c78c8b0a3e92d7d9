"""Decision trees, one decision at a time: tables in, decisions out. docs/library.md shows how to use it."""

from engine.data.table import Table
from engine.decisions import Decision
from engine.errors import Refusal
from engine.model import Model
from engine.settings import Settings
from engine.starting import start
from engine.tree.node import Node

__all__ = ["Decision", "Model", "Node", "Refusal", "Settings", "Table", "start"]
