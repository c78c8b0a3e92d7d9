"""Routes for data sets."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from pydantic import BaseModel, Field, Json

from app.datasets.reading import About, ReadOptions, likely_leaks
from app.datasets.service import DatasetInfo, Edit, file_turn
from app.runs.schemas import OwnerKey
from app.runs.services import App
from app.web import Caller, WhileConnected
from engine import Input, Job

router = APIRouter(prefix="/datasets", tags=["Data sets"])

Options = Annotated[Json[ReadOptions] | None, Form(description="Read options, as JSON.")]


class Dataset(About):
    id: str = Field(examples=["penguins"])
    name: str = Field(examples=["Palmer penguins"])
    teaches: str | None = Field(description="What a bundled data set is for.")
    credit: str | None
    owner_key: OwnerKey = None

    @classmethod
    def of(cls, described: DatasetInfo, owner_key: str | None = None) -> "Dataset":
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


class Renaming(Input):
    name: str = Field(examples=["Churn, March"])


class Rereading(Input):
    options: ReadOptions | None = Field(None, description="In place of the options in force.")
    change: ReadOptions | None = Field(None, description="To add to them, such as the `change` of a finding's mend.")
    keep: bool = Field(False, description="Keep the old data set even if none of the caller's runs uses it.")


class Leaks(BaseModel):
    target: str
    leaks: list[str] = Field(description="The attributes that each predict the target with no errors, or almost none.")


@router.get("")
def list_datasets(app: App, caller: Caller) -> DatasetList:
    """The bundled data sets, and the caller's own."""
    return DatasetList(datasets=[Dataset.of(described) for described in app.datasets.visible_to(caller.owner)])


@router.post("", status_code=201)
async def upload_dataset(
    app: App,
    caller: Caller,
    wait: WhileConnected,
    file: UploadFile,
    options: Options = None,
) -> Dataset:
    """Read a CSV, TSV, Excel, Parquet or ARFF file, which may be gzipped."""

    def read(_: Job) -> Dataset:
        with file_turn(file.size):
            described = app.datasets.add(caller.ensure(), file.file.read(), file.filename or "", options)
        return Dataset.of(described, caller.new_key)

    return await wait(read)


@router.get("/{dataset_id}")
def get_dataset(app: App, caller: Caller, dataset_id: str) -> Dataset:
    return Dataset.of(app.datasets.get(caller.owner, dataset_id))


@router.patch("/{dataset_id}")
def rename_dataset(app: App, caller: Caller, dataset_id: str, body: Renaming) -> Dataset:
    return Dataset.of(app.datasets.rename(caller.owner, dataset_id, body.name))


@router.post("/{dataset_id}/reread", status_code=201)
def reread_dataset(app: App, caller: Caller, dataset_id: str, body: Rereading) -> Dataset:
    """Read its file again with other options, as a new data set that takes the old one's place."""
    options = body.options or app.datasets.get(caller.owner, dataset_id).about.options
    options = options.merged(body.change.model_dump(exclude_unset=True)) if body.change else options
    return Dataset.of(app.datasets.reread(caller.ensure(), dataset_id, options, body.keep), caller.new_key)


@router.post("/{dataset_id}/edit", status_code=201)
def edit_dataset(app: App, caller: Caller, dataset_id: str, body: Edit) -> Dataset:
    """Change cells, and add or remove rows, into a new data set."""
    old = app.datasets.get(caller.owner, dataset_id)
    return Dataset.of(app.datasets.edit(caller.ensure(), app.datasets.table(old), old.name, body), caller.new_key)


@router.get("/{dataset_id}/leaks")
def dataset_leaks(app: App, caller: Caller, dataset_id: str, target: str | None = None) -> Leaks:
    """Likely leaks for any target. Those for the default target are also among the data set's findings."""
    table = app.datasets.table(app.datasets.get(caller.owner, dataset_id))
    return Leaks(target=target or table.about.target, leaks=likely_leaks(table, target or table.about.target))


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(app: App, caller: Caller, dataset_id: str) -> None:
    """Delete it with the caller's runs on it. Forks that others already made stay theirs."""
    app.datasets.delete(caller.owner, dataset_id)
