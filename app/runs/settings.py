"""A run's settings: the engine's, and the ids of its data sets."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import ConfigDict, Field

from engine import Part, Settings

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
    test_dataset: Id | None = Field(None, description="Another data set to test on, in place of held-out rows.")

    @property
    def files(self) -> dict[Part, str]:
        """The ids of the data sets that give held-out rows."""
        ids: dict[Part, str | None] = {"validation": self.validation_dataset, "test": self.test_dataset}
        return {part: dataset for part, dataset in ids.items() if dataset}

    def on(self, dataset: str, files: Mapping[Part, str]) -> Self:
        """With other ids."""
        ids = {"dataset": dataset, "validation_dataset": files.get("validation"), "test_dataset": files.get("test")}
        return self.model_copy(update=ids)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """The engine keeps the settings that it is given, so those of a run's model are of this kind."""
        assert isinstance(settings, cls)
        return settings
