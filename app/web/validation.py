"""What is wrong with a request, in the engine's words."""

from collections.abc import Sequence
from typing import Any, get_args

from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import ErrorDetails

from engine import explain_errors


def explain(errors: Sequence[ErrorDetails], route: APIRoute | None) -> str:
    for error in errors:
        if error["type"] == "json_invalid":
            return f"The body is not valid JSON: {error['ctx']['error']}."
        if error["loc"] == ("body",) and isinstance(error.get("input"), bytes):
            return "The body must be JSON, sent with Content-Type: application/json."
    source = errors[-1]["loc"][0]  # a location starts with the path, the query or the body, which comes last
    within: list[ErrorDetails] = [{**error, "loc": error["loc"][1:]} for error in errors]
    return explain_errors(within, lambda name: name or f"The {source}", _body_fields(route) if source == "body" else ())


def _body_fields(route: APIRoute | None) -> list[str]:
    annotation: Any = route and route.body_field and route.body_field.field_info.annotation
    models = [kind for kind in (annotation, *get_args(annotation)) if isinstance(kind, type(BaseModel))]
    return [field.alias or name for model in models for name, field in model.__pydantic_fields__.items()]
