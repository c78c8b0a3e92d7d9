"""Every route of the app, as a student before the release. A new route is tried without being listed here."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from app.main import create_app
from tests.app.practice.homework.course import SECRET, assign, fix_secret, key_of, start
from tests.clients import HTMX, ok

ROUTES = [
    (route.name, method, route.path)
    for route in iter_route_contexts(create_app().routes)
    for method in getattr(route, "methods", None) or ()
    if method != "HEAD"
]
MARKING = r'natural logarithm|Worked solution|Key:|"(?:mark|marks)":\s*{|"(?:mark|earned|diagnosis)":\s*[^{]|id="mark"'
ENDING = {"submit_answers", "hand_in_answers", "sign_out"}  # after these there is less to see, so they come last
# All that answers a student who names the assignment or their attempt.
OPEN = {"homework_page", "start_homework", "start_attempt", "assignment_page", "attempt_page", "get_attempt"}
OPEN |= {"save_draft", "save_answers", "hand_in_page", "sign_out_dialog", *ENDING}
PATH = {"{verb}": "delete", "{collection}": "runs", "{format}": "moodle"}


def filled(pattern, known):
    return re.sub("{.*?}", lambda part: PATH.get(part[0], known), pattern)


def walk(student, ids, answers):
    """Each route's name, whether it is one of homework, the status and all that came back, headers too."""
    for name, method, pattern in sorted(ROUTES, key=lambda route: (route[0] == "sign_out", route[0] in ENDING)):
        own = re.search("{(assignment_id|attempt_id)}", pattern)
        if name in ("forget_key", "replace_key"):  # they would end the walk
            continue
        bodies = [{}]
        if method != "GET":
            kind = "json" if pattern.startswith("/api") else "data"
            bodies = [
                {kind: body} for body in ({"student": "Ann"}, {"answers": answers} if kind == "json" else answers)
            ]
        for known in [ids[own[1]]] if own else ids.values() if "{" in pattern else [""]:
            path = filled(pattern, known)
            for body in bodies if own else bodies[:1]:
                for headers in ({}, HTMX) if own else ({},):
                    reply = student.request(method, path, headers=headers, **body)
                    yield name, bool(own), reply.status_code, f"{reply.headers.multi_items()} {reply.text}"


@pytest.mark.parametrize("handed_in", [False, True], ids=["a draft", "handed in"])
def test_a_student_finds_no_key_on_any_route(live, client, stranger, handed_in):
    assignment = fix_secret(live, assign(client, criterion="gain_ratio"))
    attempt, paper = start(stranger, assignment, "Ann")
    ids = {"assignment_id": assignment.rpartition("/")[2], "attempt_id": paper["id"]}
    figures = [answer for answer in key_of(client, attempt).values() if re.fullmatch(r"0\.\d{3,}", answer)]
    figures = re.compile("|".join(rf"(?<![\d.]){re.escape(figure[:4])}\d" for figure in figures))
    answers = {"impurity": "9"}
    if handed_in:
        ok(stranger.post(f"{attempt}/answers", json={"answers": answers}))

    found = list(walk(stranger, ids, answers))
    assert len(found) > len(ROUTES)
    assert not [name for name, _, status, text in found if status >= 500 or SECRET in text]
    own = [(name, status, text) for name, is_own, status, text in found if is_own]
    assert {name for name, status, _ in own if status < 400} <= OPEN
    assert {name for name, status, _ in own if status == 422} <= OPEN, "These were refused before asking who calls"
    assert not [name for name, _, text in own if figures.search(text) or re.search(f"{MARKING}|seed", text)]
    # Other routes have figures of their own. None of them knows this paper, but for the list that links to it.
    assert {name for name, is_own, status, text in found if not is_own and status < 400 and paper["id"] in text} == {
        "mine"
    }
    assert not [name for name, _, _, text in found if name == "mine" and re.search(MARKING, text)]

    ok(client.post(f"{assignment}/release"))
    start(stranger, assignment, "Ann", code=paper["code"])
    found = [(name, text) for name, is_own, _, text in walk(stranger, ids, answers) if is_own]
    assert {name for name, text in found if figures.search(text)} >= {"attempt_page", "get_attempt_key"}
    assert {name for name, text in found if re.search(MARKING, text)} >= {"attempt_page", "get_attempt"}
    assert not [name for name, text in found if SECRET in text]
