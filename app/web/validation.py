"""Pydantic's validation errors as plain sentences that name the field, the cause and what is allowed."""

import json
from collections.abc import Sequence
from typing import Any, get_args

from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import ErrorDetails

MOST_ERRORS = 5
LONGEST_QUOTE = 60


def explain(errors: Sequence[ErrorDetails], route: APIRoute | None) -> str:
    sentences = [_sentence(error, route) for error in errors[:MOST_ERRORS]]
    if len(errors) > MOST_ERRORS:
        sentences.append(f"There are {len(errors) - MOST_ERRORS} more like these.")
    return " ".join(sentences)


def _sentence(error: ErrorDetails, route: APIRoute | None) -> str:
    source, *path = error["loc"]
    field = _shorten(".".join(map(str, path))) or f"The {source}"
    message, given = error["msg"], error.get("input")
    match error["type"]:
        case "json_invalid":
            return f"The body is not valid JSON: {error['ctx']['error']}."
        case _ if not path and isinstance(given, bytes):
            return "The body must be JSON, sent with Content-Type: application/json."
        case "missing":
            return f"{field} is required."
        case "extra_forbidden":
            known = _body_fields(route) if source == "body" and len(path) == 1 else []
            return f"{field} is not a known field." + (f" Use {', '.join(known)}." if known else "")
        case "value_error":
            cause = message.removeprefix("Value error, ").rstrip(".")
            return f"{field}: {cause}." if path else f"{cause}."
        case "model_attributes_type" | "model_type" | "dict_type":
            message = "Input should be a JSON object"
    _, should, demand = message.partition(" should ")
    if not should:
        return f"{field}: {message}."
    is_plain = isinstance(given, str | int | float | None)
    return f"{field} should {demand}" + (
        f", not {_shorten(json.dumps(given, ensure_ascii=False))}." if is_plain else "."
    )


def _shorten(text: str) -> str:
    return text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "…"


def _body_fields(route: APIRoute | None) -> list[str]:
    annotation: Any = route and route.body_field and route.body_field.field_info.annotation
    models = [kind for kind in (annotation, *get_args(annotation)) if isinstance(kind, type(BaseModel))]
    return [field.alias or name for model in models for name, field in model.__pydantic_fields__.items()]
