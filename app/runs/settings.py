"""A run's settings: the engine's, and the ids of its data sets."""

from typing import Annotated, Self

from pydantic import ConfigDict, Field

from engine import Settings

Id = Annotated[str, Field(max_length=100)]


class RunSettings(Settings):
    """Only `dataset` is needed. A run echoes every value in force, with null for what does not apply."""

    model_config = ConfigDict(
        title="Settings", json_schema_extra={"examples": [{"dataset": "play-tennis", "algorithm": "id3"}]}
    )

    dataset: Id = Field(description="A data set's id.")
    validation_dataset: Id | None = Field(
        None, description="Another data set to validate on, in place of held-out rows."
    )

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """The engine keeps the settings that it is given, so those of a run's model are of this kind."""
        assert isinstance(settings, cls)
        return settings
