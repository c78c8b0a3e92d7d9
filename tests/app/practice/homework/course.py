"""Assignments and attempts on a live server."""

import csv
import io
from contextlib import closing

from sqlalchemy import update

from app.storage.database import Database
from app.storage.schema import assignments
from tests.clients import ok

SECRET = "a secret of the tests"


def assign(lecturer, **kind):
    """The new assignment's path in the API."""
    return f"/api/assignments/{ok(lecturer.post('/api/assignments', json={'title': 'Week 3'} | kind), 201)['id']}"


def fix_secret(server, assignment):
    """So that every run of the tests draws the same tables."""
    with closing(Database(server.database_url)) as database, database.write() as connection:
        connection.execute(update(assignments).filter_by(id=assignment.rpartition("/")[2]).values(secret=SECRET))
    return assignment


def start(student, assignment, name, **more):
    """The attempt's path in the API, and the attempt."""
    attempt = ok(student.post(f"{assignment}/attempts", json={"student": name} | more), 201)
    return f"/api/attempts/{attempt['id']}", attempt


def key_of(client, attempt):
    return ok(client.get(f"{attempt}/key"))["answers"]


def marks_of(lecturer, assignment):
    """The CSV's rows, by student."""
    text = lecturer.get(f"{assignment}/marks").raise_for_status().text
    return {row["student"]: row for row in csv.DictReader(io.StringIO(text))}


def link_to(assignment):
    return assignment.replace("/api/assignments", "/homework")
