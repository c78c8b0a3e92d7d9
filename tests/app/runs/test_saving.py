"""A saved run opens as the same run, and a damaged one is refused before any kernel sees it."""

import io
import json
import random
import zipfile

import numpy as np
import pytest

from app.config import Config
from app.datasets.reading import ReadOptions
from app.errors import Refusal, TooLarge
from app.explanations.scores import made_up_notes
from app.runs.saving.archive import pack
from app.runs.schemas import Run
from app.runs.services import Services
from app.runs.settings import RunSettings
from app.storage import Store
from engine.evaluation.procedure import procedure_of
from engine.growth.overrides import Override
from engine.jobs import Job
from engine.pruning.plan import Pruner
from engine.tree import events
from engine.tree.codes import Action, State
from engine.tree.listing import nodes_of
from tests.app.exports.running import exported
from tests.engine.models import missing_methods, random_table

RECIPES = [
    {"algorithm": "id3"},
    {"algorithm": "id3", "numeric": "equal_width"},
    {"algorithm": "c45", "confidence": 0.4},
    {"algorithm": "cart", "class_weight": "balanced", "pruning": "reduced_error"},
    {"algorithm": "cart", "convention": "rpart", "min_split": 4},
    {"algorithm": "cart", "convention": "sklearn", "pruning": "auto"},
    {"algorithm": "chaid", "alpha_split": 0.9, "alpha_merge": 0.5},
]
NUMERIC = [{"criterion": "absolute_error"}, {"convention": "rpart"}, {"algorithm": "id3"}, {"algorithm": "chaid"}]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    stores = [Store(f"sqlite:///{tmp_path_factory.mktemp('saving') / 'treestep.db'}") for _ in range(2)]
    yield [Services(store, Config()) for store in stores]
    for store in stores:
        store.close()


def started(app, seed=1, rows=150, classes=3, **settings):
    text, kinds = random_table(seed, rows, classes)
    dataset = app.datasets.add("ann", text.encode(), "table.csv")
    return app.runs.create("ann", RunSettings(dataset=dataset.id, columns=kinds, **settings)).row.id


def eventful(app, run_id):
    """Every kind of step, a rewind, and a step to redo."""

    def inner(model):
        return int(model.tree.having(State.SPLIT)[-1])

    for edit in (
        lambda model: model.stepped(4),
        lambda model: model.split_at(0, Override(attribute="smooth", threshold=0.1)),
        lambda model: model.stepped(6),
        lambda model: model.pruned_at(inner(model)),
        lambda model: model.restored_at(int(model.tree.steps["node"][-1])),
        lambda model: model.at(model.tree.step - 3),
        lambda model: model.stepped(),
        lambda model: model.pruned((Pruner(method="rules"),)),
        lambda model: model.split_at(0, Override(attribute="few", groups=[["a", None], ["b"]])),
    ):
        app.runs.change("ann", run_id, None, edit)
    app.runs.undo("ann", run_id, None)
    return run_id


def facts(run):
    shown = Run.of(run).model_dump(
        exclude={"id": True, "revision": True, "settings": {"dataset", "validation_dataset"}}
    )
    return shown, events.event_of(run.model), run.model.task.roles.tobytes(), nodes_of(run.model)


def assert_round_trip(servers, run_id):
    here, there = servers
    copy = there.library.open_saved("bob", here.library.save("ann", run_id)[1], Job())
    run = here.runs.open("ann", run_id)
    assert facts(copy) == facts(run)
    for move, can in (("redo", "can_redo"), ("undo", "can_undo")):
        while getattr(run, can):
            run, copy = (
                getattr(here.runs, move)("ann", run_id, None),
                getattr(there.runs, move)("bob", copy.row.id, None),
            )
            assert facts(copy) == facts(run)
    return copy


@pytest.mark.parametrize(
    ("settings", "classes"),
    [
        (recipe | {"missing": missing}, classes)
        for classes, recipes in ((3, RECIPES), (0, NUMERIC))
        for recipe in recipes
        for missing in missing_methods(recipe.get("algorithm", "cart"), not classes)
    ],
    ids=str,
)
def test_the_tree_its_history_and_its_split_come_back(servers, settings, classes):
    assert_round_trip(servers, eventful(servers[0], started(servers[0], classes=classes, test=0.1, **settings)))


def test_raised_subtrees_come_back(servers):
    app = servers[0]
    run_id = started(app, rows=2000, algorithm="c45")
    run = app.runs.change("ann", run_id, None, lambda model: model.stepped()).after
    assert (run.model.tree.steps["action"] == Action.RAISE).sum() > 3
    assert_round_trip(servers, run_id)


def test_a_history_longer_than_a_snapshot_comes_back(servers, monkeypatch):
    monkeypatch.setattr("app.runs.history.SNAPSHOT_EVERY", 3)
    assert_round_trip(servers, eventful(servers[0], started(servers[0])))


@pytest.mark.parametrize("example", ["play-tennis", "penguins", "golf-unknown", "hours-played"])
def test_examples_come_back_with_their_validation_rows(servers, example):
    run = servers[0].runs.create("ann", RunSettings(dataset=example))
    servers[0].runs.change("ann", run.row.id, None, lambda model: model.stepped())
    copy = assert_round_trip(servers, run.row.id)
    assert copy.model.task.table.cells([0, 3]) == run.model.task.table.cells([0, 3])
    assert made_up_notes(copy.model.task) == made_up_notes(run.model.task)


def test_an_untidy_file_can_be_read_again_after_opening(servers):
    text = 'Report\n\nwhen;size;"a ""b""";y\n' + "".join(
        f'{n}/02/2024;{n},5;"x\n{n % 3}";{"pq"[n > 9]}\n' for n in range(1, 20)
    )
    dataset = servers[0].datasets.add("ann", text.encode("utf-16"), "odd.csv")
    copy = assert_round_trip(servers, servers[0].runs.create("ann", RunSettings(dataset=dataset.id)).row.id)
    opened = servers[1].datasets.get("bob", copy.row.dataset)
    again = servers[1].datasets.reread("bob", opened.id, opened.about.options)
    assert again.about.columns == dataset.about.columns


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def files(servers):
    app = servers[0]
    runs = [
        started(app, rows=200, algorithm="c45", confidence=0.4),
        started(app, rows=60, classes=0, missing="surrogate"),
        started(app, rows=60, algorithm="id3", missing="most_common_in_class"),
    ]
    return [app.library.save("ann", eventful(app, run))[1] for run in runs]


def open_file(servers, content):
    return servers[1].library.open_saved("eve", content, Job())


def test_refusals_name_the_cause_and_leave_nothing(servers, files):
    parts = parts_of(files[0])
    newer = json.dumps(json.loads(parts["run.json"]) | {"version": 3, "more": 1}).encode()
    for content, cause in (
        (b"a,b\n1,2\n", "not a saved run"),
        (files[0][:-40], "cannot be unpacked"),
        (pack(parts | {"run.json": newer}), "newer Treestep"),
        (pack({name: part for name, part in parts.items() if name != "roles"}), "has no roles"),
        (pack(parts | {"roles": parts["roles"][::-1]}), "counts are not its rows'"),
    ):
        with pytest.raises(Refusal, match=cause):
            open_file(servers, content)
    assert servers[1].datasets.owned_by("eve") == []


def test_the_unpacked_size_is_bounded(servers, files):
    app = Services(servers[1].store, Config(max_unpacked_bytes=1_000_000))
    with pytest.raises(TooLarge, match="unpacks to more than the limit of 1 MB"):
        app.library.open_saved("eve", pack(parts_of(files[0]) | {"padding": bytes(2_000_000)}), Job())


def flipped(chance, content):
    data = bytearray(content)
    at = chance.randrange(len(data))
    match chance.randrange(4):
        case 0:
            del data[at:]
        case 1:
            del data[at : at + chance.randint(1, 30)]
        case _:
            data[at] = chance.randrange(256)
    return bytes(data)


def one_field(chance, parts):
    """Another value in one field of one step, node, count or route."""
    sizes, data = json.loads(parts["run.json"])["events"], bytearray(parts["events"])
    number = chance.randrange(len(sizes))
    log = next(events.segments(event := data[sum(sizes[:number]) : sum(sizes[: number + 1])])).log()
    fields = [np.frombuffer(event, "<i8", 2), log.stats]
    fields += [part[name] for part in (log.steps, log.records, log.routes) for name in part.dtype.names]
    field = chance.choice([field for field in fields if field.size])
    where = tuple(map(chance.randrange, field.shape))
    odd = {
        "f": [np.nan, np.inf, -np.inf, 1e300, 0.5],
        "i": [np.iinfo(field.dtype).max] if field.dtype.kind == "i" else [],
    }
    value = field[where].item()
    field[where] = chance.choice([value + 1, value - 1, 0, -1, -2, -3, 100, *odd.get(field.dtype.kind, [])])
    data[sum(sizes[:number]) : sum(sizes[: number + 1])] = event
    return {"events": bytes(data)}


def altered(chance, text):
    """JSON with another value at one place."""
    top = holder = json.loads(text)
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.93):
            break
        holder = holder[key]
    holder[key] = chance.choice(
        [
            None,
            0,
            1,
            -1,
            10**12,
            0.5,
            True,
            "",
            "y",
            "a",
            "numeric",
            "nominal",
            "ordinal",
            "ignore",
            "dmy",
            [],
            ["a", "a"],
            {},
        ]
    )
    return json.dumps(top).encode()


def one_entry(chance, parts):
    name = chance.choice(["run.json", "data.json"])
    return {name: altered(chance, parts[name])}


def one_header(chance, parts):
    manifest = json.loads(parts["run.json"])
    sizes, number = manifest["events"], chance.randrange(len(manifest["events"]))
    at = sum(sizes[:number])
    version, size = events.PREFIX.unpack_from(parts["events"], at)
    before, rest = parts["events"][:at], parts["events"][at + events.PREFIX.size :]
    header = altered(chance, rest[:size])
    sizes[number] += len(header) - size
    changed = before + events.PREFIX.pack(version, len(header)) + header + rest[size:]
    return {"events": changed, "run.json": json.dumps(manifest).encode()}


def one_value(chance, parts):
    values = np.frombuffer(parts["data.values"]).copy()
    values[chance.randrange(len(values))] = chance.choice([np.nan, np.inf, -1, 0, 1, 0.5, 1e9])
    return {"data.values": values.tobytes()}


def any_part(chance, parts):
    name = chance.choice(list(parts))
    return {name: flipped(chance, parts[name])}


def use(app, run):
    """All that a user might do next."""
    while run.can_redo:
        run = app.runs.redo("eve", run.row.id, None)
    for _ in range(2):
        run = app.runs.undo("eve", run.row.id, None) if run.can_undo else run
        model = run.model
        Run.of(run).model_dump_json()
        for step in range(1, model.tree.step + 1, 9):
            model.decision(step).model_dump_json()
    for name in ("python", "sql", "rules", "json"):
        exported(model, name)
    model.at(min(model.tree.step, 3)).stepped().metric("validation")
    procedure_of(model, Job())
    app.datasets.reread("eve", run.row.dataset, ReadOptions())


@pytest.mark.parametrize(
    ("damage", "count"),
    [(None, 100), (any_part, 60), (one_field, 160), (one_header, 60), (one_entry, 60), (one_value, 40)],
)
def test_damage_gives_a_working_run_or_a_refusal(servers, files, damage, count):
    chance, refused = random.Random(6), 0
    for _ in range(count):
        content = chance.choice(files)
        parts = parts_of(content)
        damaged = pack(parts | damage(chance, parts)) if damage else flipped(chance, content)
        try:
            use(servers[1], open_file(servers, damaged))
        except Refusal:
            refused += 1
    assert refused > count / 2
    for dataset in servers[1].datasets.owned_by("eve"):
        servers[1].datasets.delete("eve", dataset.id)
