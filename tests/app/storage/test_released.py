"""A database and saved runs that release 0.1.0 made open whole, and answer as they did then."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing

import alembic.command
import alembic.config
import pytest
import sqlalchemy as sa

from tests.clients import new_key, ok
from tests.files import ROOT
from tests.servers import Server

RELEASED = ROOT / "tests" / "data" / "released"
ANSWERS = json.loads(gzip.decompress((RELEASED / "answers.json.gz").read_bytes()))
KEYS, RUNS = ANSWERS["keys"], ANSWERS["runs"]
SAVED = sorted(path.stem for path in RELEASED.glob("*.treestep"))


def copy_into_postgres(file, url):
    """Make the schema as the release did, and fill it with the file's rows."""
    engine = sa.create_engine(sa.make_url(url).set(drivername="postgresql+psycopg"), poolclass=sa.NullPool)
    with engine.begin() as connection, closing(sqlite3.connect(file)) as source:
        config = alembic.config.Config(attributes={"connection": connection})
        config.set_main_option("script_location", "app.storage:migrations")
        alembic.command.upgrade(config, "initial")
        source.row_factory = sqlite3.Row
        for name in "datasets", "chunks", "runs", "roles", "events", "votes":
            table = sa.Table(name, sa.MetaData(), autoload_with=connection)
            connection.execute(table.insert(), [dict(row) for row in source.execute(f"SELECT * FROM {name}")])


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def upgraded(request, tmp_path_factory):
    """A server that was started on a copy of the release's database."""
    folder = tmp_path_factory.mktemp("released")
    file = shutil.copyfile(RELEASED / "treestep.db", folder / "treestep.db")
    url = f"sqlite:///{file}"
    if request.param == "postgres":
        url = request.getfixturevalue("postgres").new_database()
        copy_into_postgres(file, url)
    server = Server(folder, database_url=url).start()
    yield server
    server.kill()
    print(server.log, end="")


def assert_holds(found, recorded, at):
    """Every recorded field has its value still. A reply may have gained fields."""
    if isinstance(recorded, dict):
        assert recorded.keys() <= found.keys(), at
        for name, value in recorded.items():
            assert_holds(found[name], value, f"{at}.{name}")
    elif isinstance(recorded, list):
        assert len(found) == len(recorded), at
        for index, value in enumerate(recorded):
            assert_holds(found[index], value, f"{at}[{index}]")
    elif isinstance(recorded, float):
        assert found == recorded or found == pytest.approx(recorded, rel=1e-9), at
    else:
        assert found == recorded, at


def without(fields, *names):
    return {name: value for name, value in fields.items() if name not in names}


def as_a_copy(state):
    """A run that is opened from a file has ids and revisions of its own."""
    run = without(state["run"], "id", "revision")
    run["settings"] = without(run["settings"], "dataset", "validation_dataset")
    return (
        state | {"run": run} | {part: without(state[part], "revision") for part in ("tree", "rules") if part in state}
    )


def class_weights(client, url):
    weighted = ok(client.get(f"{url}/tree"))["nodes"][0]["counts"]
    return {
        label: n / ok(client.get(f"{url}/rows", params={"actual": label}))["total"] for label, n in weighted.items()
    }


def weigh(predictions, weights):
    """The release gave weighted shares, where the real ones are given now."""
    for each in predictions:
        shares = {label: share * weights[label] for label, share in each["probabilities"].items()}
        each["probabilities"] = {label: share / sum(shares.values()) for label, share in shares.items()}


def replay(client, run_id, states, rows):
    """Make each recorded move, and compare what follows it."""
    url = f"/api/runs/{run_id}"
    for number, state in enumerate(states):
        at = f"state {number} ({state['move'] or 'as stored'})"
        if state["move"]:
            ok(client.post(f"{url}/{state['move']}"))
        run = state["run"]
        if state.get("rules", {}).get("pruned"):  # the release gave such a run its tree's metrics, not its rules'
            for part in ("train", "validation"):
                by_tree = ok(client.get(f"{url}/confusion", params={"part": part, "using": "tree"}))
                assert_holds(by_tree["accuracy"], run["metrics"][part]["accuracy"], f"{at}: the tree's accuracy")
            run = run | {"metrics": state["rules"]["metrics"]}
        assert_holds(ok(client.get(url)), run, f"{at}: run")
        for part in state.keys() & {"tree", "rules"}:
            assert_holds(ok(client.get(f"{url}/{part}")), state[part], f"{at}: {part}")
        for using, recorded in state["predictions"].items():
            found = ok(client.post(f"{url}/predict", json={"rows": rows, "using": using}))
            if run["settings"]["class_weight"] and run["settings"]["convention"] == "textbook":
                weigh(found["predictions"], class_weights(client, url))
            due = recorded["predictions"]
            if using == "rules" and state["rules"]["pruned"]:  # the release gave a widened rule its leaf's shares
                due = [without(each, "probabilities") for each in due]
            assert_holds(found["predictions"], due, f"{at}: predictions of the {using}")


def open_saved(client, content):
    return ok(client.post("/api/runs/open", files={"file": ("run.treestep", content)}), 201)["id"]


def test_owners_keep_their_runs_and_data_sets(upgraded):
    for owner, key in KEYS.items():
        with upgraded.client(key) as client:
            listed = {run["id"] for run in ok(client.get("/api/runs"))["runs"]}
        assert listed == {run["id"] for run in RUNS.values() if run["owner"] == owner}
    with upgraded.client(KEYS["teacher"]) as client:
        for dataset, recorded in ANSWERS["datasets"].items():
            assert_holds(ok(client.get(f"/api/datasets/{dataset}")), recorded, recorded["name"])


@pytest.mark.parametrize("name", [name for name in RUNS if name not in ("shared", "fork")])
def test_a_stored_run_opens_undoes_redoes_and_finishes(upgraded, name):
    run = RUNS[name]
    with upgraded.client(KEYS[run["owner"]]) as client:
        assert client.get(f"/runs/{run['id']}").status_code == 200
        replay(client, run["id"], run["states"], run["rows"])


def test_a_shared_run_keeps_its_code_and_its_votes(upgraded):
    run = RUNS["shared"]
    url, code = f"/api/runs/{run['id']}", run["states"][0]["run"]["join_code"]
    with upgraded.client(KEYS["teacher"]) as teacher, upgraded.client(KEYS["student"]) as student:
        assert ok(student.get(f"/api/join/{code}"))["id"] == run["id"]
        assert_holds(ok(teacher.get(f"{url}/question")), ANSWERS["question"], "question")
        assert student.post(f"{url}/question/vote", json={"attribute": "size"}).is_success  # the same vote again
        assert_holds(ok(teacher.get(f"{url}/question")), ANSWERS["question"], "question")
        replay(teacher, run["id"], run["states"], run["rows"])


def test_a_fork_keeps_all_but_the_column_that_it_left_out(upgraded):
    def narrowed(state):
        settings = state["run"]["settings"]
        return state | {
            "run": state["run"] | {"settings": settings | {"columns": without(settings["columns"], "price")}}
        }

    run = RUNS["fork"]
    with upgraded.client(KEYS["student"]) as client:
        replay(client, run["id"], map(narrowed, run["states"]), run["rows"])
        assert "price" not in ok(client.get(f"/api/runs/{run['id']}"))["settings"]["columns"]


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_run_opens_and_can_be_saved_and_opened_again(upgraded, name):
    states, rows = [as_a_copy(state) for state in RUNS[name]["states"]], RUNS[name]["rows"]
    with upgraded.client(new_key()) as client:
        first = open_saved(client, (RELEASED / f"{name}.treestep").read_bytes())
        second = open_saved(client, client.get(f"/api/runs/{first}/save").content)
        replay(client, first, states, rows)
        replay(client, second, states, rows)
