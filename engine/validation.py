"""Checked input, and what is wrong with it as plain sentences that name the field, the cause and what is allowed.

The library, the API and the forms all refuse in these words.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import ErrorDetails, PydanticCustomError

from engine.errors import Refusal

MOST_ERRORS = 5
LONGEST_QUOTE = 60

Label = Callable[[str], str]  # what a reader calls a field


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls, values: Mapping[str, Any], label: Label = str) -> Self:
        """Like `model_validate`, but it raises a Refusal."""
        try:
            return cls.model_validate(values)
        except ValidationError as invalid:
            raise Refusal(explain_errors(invalid.errors(), label, list(cls.model_fields))) from None


def should_be(demand: str) -> WrapValidator:
    """One error for a union, in place of one for each of its members."""

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError as invalid:
            culprit = invalid.errors()[-1]["input"]  # of a dict, the wrong item
            raise PydanticCustomError("union", "Input should be {demand}", {"demand": demand, "not": culprit}) from None

    return WrapValidator(validate)


def explain_errors(errors: Sequence[ErrorDetails], label: Label = str, fields: Sequence[str] = ()) -> str:
    """`fields` are suggested in place of an unknown one."""
    sentences = [_sentence(error, label, fields) for error in errors[:MOST_ERRORS]]
    if len(errors) > MOST_ERRORS:
        sentences.append(f"There are {len(errors) - MOST_ERRORS} more like these.")
    return " ".join(sentences)


def _sentence(error: ErrorDetails, label: Label, fields: Sequence[str]) -> str:
    path, message = error["loc"], error["msg"]
    field = label(_shorten(".".join(map(str, path))))
    match error["type"]:
        case "missing":
            return f"{field} is required."
        case "extra_forbidden":
            return f"{field} is not a known field." + (f" Use {', '.join(fields)}." if fields and not path[1:] else "")
        case "value_error":
            cause = message.removeprefix("Value error, ").rstrip(".")
            return f"{field}: {cause}." if path else f"{cause}."
        case "model_attributes_type" | "model_type" | "dict_type":
            message = "Input should be a JSON object"
    demand = message.partition(" should ")[2].partition(", unable to ")[0]
    if not demand:
        return f"{field}: {message}."
    given = error.get("ctx", {}).get("not", error.get("input"))
    if not isinstance(given, str | int | float | None):
        return f"{field} should {demand}."
    return f"{field} should {demand}, not {_shorten(json.dumps(given, ensure_ascii=False))}."


def _shorten(text: str) -> str:
    return text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "…"
