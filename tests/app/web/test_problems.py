import asyncio
import errno

import httpx
import pytest
from starlette.datastructures import UploadFile

from tests.app.web.probe import create_app

JSON = {"Content-Type": "application/json"}


def detail(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert response.json().keys() == {"type", "title", "status", "detail"}
    assert response.json()["status"] == status
    return response.json()["detail"]


def test_a_refusal_is_json_in_the_api_and_a_page_elsewhere(client):
    assert detail(client.get("/api/probe/refusal"), 409) == "No <script> ? here."
    page = client.get("/probe/refusal")
    assert (page.status_code, page.headers["content-type"]) == (409, "text/html; charset=utf-8")
    assert "No &lt;script&gt; ? here." in page.text


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", "The body is required."),
        ("{}", "algorithm is required."),
        ("[]", "The body should be a JSON object."),
        ("{", "The body is not valid JSON: Expecting property name enclosed in double quotes."),
        ('{"algorithm": "c5"}', "algorithm should be 'id3' or 'cart', not \"c5\"."),
        ('{"algorithm": "id3", "validation": 2}', "validation should be less than 1, not 2."),
        ('{"algorithm": "id3", "validation": NaN}', "validation should be less than 1, not NaN."),
        ('{"algorithm": "id3", "columns": {"age": null}}', "columns.age should be a valid integer, not null."),
        ('{"algorithm": "id3", "depth": 1}', "depth is not a known field. Use algorithm, validation, columns."),
    ],
)
def test_invalid_requests_are_explained(client, body, expected):
    assert detail(client.post("/api/probe/settings", content=body, headers=JSON), 422) == expected


@pytest.mark.parametrize(
    "body",
    [
        rb'{"algorithm": "\ud800"}',
        rb'{"\ud800": 1}',
        rb'{"columns": {"\ud800": Infinity}}',
        b'{"validation": 1%s}' % (b"0" * 5000),
        b'{"algorithm": "%s"}' % (b"x" * 5000),
        b"\xff\xfe\xff",
        b"[" * 5000,
    ],
    ids=range(7),
)
def test_strange_bodies_get_a_short_refusal(client, body):
    response = client.post("/api/probe/settings", content=body, headers=JSON)
    assert response.is_client_error
    assert len(detail(response, response.status_code)) < 300


def test_a_form_sent_for_json_is_told_so(client):
    assert "Content-Type: application/json" in detail(client.post("/api/probe/settings", data={"a": "b"}), 422)


def test_unknown_addresses_and_methods(client):
    assert "nothing at this address" in detail(client.get("/api/nothing"), 404)
    assert "nothing at this address" in client.get("/static/nothing.css").text
    response = client.delete("/api/probe/settings")
    assert detail(response, 405) == "This address does not take DELETE. Use POST."
    assert response.headers["allow"] == "POST"


def test_oversize_bodies_are_refused_with_or_without_a_length(client):
    for content in bytes(10_001), iter([bytes(6000), bytes(6000)]):
        assert "limit of 10.0 KB" in detail(client.post("/api/probe/settings", content=content, headers=JSON), 413)
    assert "limit of 1.0 MB" in detail(client.post("/api/probe/upload", files={"file": bytes(2_000_000)}), 413)
    assert client.post("/api/probe/upload", files={"file": bytes(1_000_000)}).json() == 1_000_000


def test_a_fault_is_logged_without_keys_or_data(client, live, key):
    response = client.get("/api/probe/fault/salary-52000")
    assert "salary" not in detail(response, 500)
    assert "content-security-policy" in response.headers
    assert "raise KeyError(text)" in live.log
    assert "GET /api/probe/fault/{text} 500" in live.log
    assert "salary" not in live.log
    assert key not in live.log


def test_the_schema_describes_errors_as_problems(client):
    schema = client.get("/openapi.json")
    responses = schema.json()["paths"]["/api/probe/settings"]["post"]["responses"]
    assert responses.keys() == {"200", "4XX", "5XX"}
    assert responses["4XX"]["content"].keys() == {"application/problem+json"}
    assert "ValidationError" not in schema.text


def test_a_disk_that_fills_during_an_upload_is_named(monkeypatch):
    async def write(self, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    async def upload():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(create_app()), base_url="http://test") as client:
            return await client.post("/api/probe/upload", files={"file": b"a,b"})

    monkeypatch.setattr(UploadFile, "write", write)
    assert "disk is full" in detail(asyncio.run(upload()), 503)
