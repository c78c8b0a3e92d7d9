"""Routes for data sets."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import BaseModel, Field, Json

from app.api.shapes import OwnerKey
from app.services.datasets import Described
from app.tables import About, ReadOptions
from app.web import Caller
from app.web.services import App

router = APIRouter(prefix="/datasets", tags=["Data sets"])


class Dataset(About):
    id: str = Field(examples=["penguins"])
    name: str = Field(examples=["Palmer penguins"])
    teaches: str | None = Field(description="What a bundled data set is for.")
    credit: str | None
    owner_key: OwnerKey = None

    @classmethod
    def of(cls, described: Described, owner_key: str | None = None) -> "Dataset":
        example = described.example
        teaches, credit = (example.teaches, example.credit) if example else (None, None)
        return cls(
            id=described.id,
            name=described.name,
            teaches=teaches,
            credit=credit,
            owner_key=owner_key,
            **dict(described.about),
        )


class DatasetList(BaseModel):
    datasets: list[Dataset]


@router.get("")
def list_datasets(app: App, caller: Caller) -> DatasetList:
    """The bundled data sets, and the caller's own."""
    return DatasetList(datasets=[Dataset.of(described) for described in app.datasets.visible_to(caller.owner)])


@router.post("", status_code=201)
def upload_dataset(
    app: App,
    caller: Caller,
    file: UploadFile,
    options: Annotated[Json[ReadOptions] | None, Form(description="Read options, as JSON.")] = None,
) -> Dataset:
    """Read a CSV, TSV, Excel or ARFF file."""
    return Dataset.of(app.datasets.add(caller.ensure(), file.file.read(), file.filename or "", options), caller.new_key)


@router.get("/{dataset_id}")
def get_dataset(app: App, caller: Caller, dataset_id: str) -> Dataset:
    return Dataset.of(app.datasets.get(caller.owner, dataset_id))


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(app: App, caller: Caller, dataset_id: str) -> None:
    """Delete it with the caller's runs on it. Forks that others already made stay theirs."""
    app.datasets.delete(caller.owner, dataset_id)
