"""A tree on a table of our own, for showing. Nothing is stored, and the server's limits are not for it."""

from app.config import Config
from app.services.model import Model
from app.services.settings import Settings
from app.services.study import Study, design
from app.tables import Table
from engine.nodes import plant


def planted(asked: Settings, table: Table, whole: bool) -> Model:
    """With an undecided root."""
    config = Config.model_construct()
    settings, roles = design(asked, table, whole, config)
    study = Study(settings, table, roles, None, config)
    return Model(study, plant(study.training))
