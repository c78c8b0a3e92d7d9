"""Generated requests, valid and not, get no 500 and no reply that breaks the OpenAPI schema."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from app.main import create_app
from tests.clients import upload

DOCUMENT = create_app().openapi()
OPERATIONS = [
    (method.upper(), path)
    for path, operations in DOCUMENT["paths"].items()
    for method in operations
    if not path.endswith("/events")  # it never ends
]
CHECKS = [schemathesis.checks.not_a_server_error, content_type_conformance, response_schema_conformance]
RUNS = [
    {"dataset": "golf-unknown", "algorithm": "c45", "validation": 0.3},
    {"dataset": "hours-played", "algorithm": "chaid", "alpha_split": 1, "validation": 0.3},
    {"dataset": "hours-played", "ensemble": "forest", "trees": 3, "validation": 0.3},
    {"dataset": "golf-unknown", "ensemble": "adaboost", "trees": 3},
    {"dataset": "contact-lenses", "ensemble": "gradient_boosting", "trees": 2, "l2": 1, "validation": 0.3},
]
EXAMPLES = 8  # for each operation; TREESTEP_FUZZ asks for more


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(DOCUMENT)


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_operation(schema, live, client, key, method, path):
    """Random ids would only ever meet 404, so most cases are aimed at a real run and data set."""
    operation = schema[path][method]
    dataset = upload(client, "a,b,y\n1.5,p,u\n2.5,q,v\n,q,v")["id"]
    runs = [client.post("/api/runs", json=run).json()["id"] for run in RUNS]
    for run, asked in zip(runs, RUNS, strict=True):
        client.post(f"/api/runs/{run}/step", json={"unit": "tree", "count": 2} if "ensemble" in asked else {})
    real = {"run_id": st.sampled_from(runs), "dataset_id": st.just(dataset), "node": st.integers(0, 2)}
    real["member"] = st.integers(0, 2)

    @settings(
        max_examples=int(os.environ.get("TREESTEP_FUZZ", EXAMPLES)),
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(
        case=operation.as_strategy() | operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE),
        data=st.data(),
    )
    def check(case, data):
        if data.draw(st.integers(0, 7)) < 7:
            case.path_parameters |= {name: data.draw(real[name]) for name in real if name in case.path_parameters}
            if isinstance(case.body, dict) and "dataset" in case.body:
                case.body["dataset"] = data.draw(st.sampled_from([dataset, "golf-unknown", "hours-played"]))
            if isinstance(case.body, dict):
                case.body.pop("revision", None)
        case.call_and_validate(base_url=live.url, headers={"Authorization": f"Bearer {key}"}, checks=CHECKS)

    check()
