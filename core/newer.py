"""Reading what a newer daemon sent, with reasons, states and fields that this version has never heard of."""

import operator
from enum import Enum
from functools import cache, reduce
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, Field, ValidationError, create_model
from pydantic_core import from_json

Sent = TypeVar("Sent", bound=BaseModel)


def read_sent(kind: type[Sent], sent: bytes | dict[str, Any]) -> Sent:
    """From JSON, or from its fields. An unknown field is passed over, and an unknown code stays as plain text.

    Raises ValueError for anything else that does not fit.
    """
    try:
        return kind.model_validate_json(sent) if isinstance(sent, bytes) else kind.model_validate(sent)
    except ValidationError:
        fields = from_json(sent) if isinstance(sent, bytes) else sent
        opened: type[Sent] = with_open_codes(kind)
        return opened.model_validate(fields, extra="ignore")


@cache
def with_open_codes(kind: type[Sent]) -> type[Sent]:
    """A subclass that takes any text wherever `kind` takes one of a list of codes, however deeply that is nested."""
    fields: dict[str, Any] = {
        name: (opened, field)
        for name, field in kind.model_fields.items()
        if (opened := _opened(field.annotation)) != field.annotation
    }
    return create_model(kind.__name__, __base__=kind, **fields) if fields else kind


def _opened(annotation: Any) -> Any:
    origin, parts = get_origin(annotation), get_args(annotation)
    is_class = isinstance(annotation, type)
    if is_class and issubclass(annotation, BaseModel):
        return with_open_codes(annotation)
    if origin is Literal and len(parts) == 1:  # a constant, such as the protocol's number
        return annotation
    if origin is Literal or (is_class and issubclass(annotation, Enum)):
        return Annotated[annotation | str, Field(union_mode="left_to_right")]
    opened = tuple(map(_opened, parts))
    if opened == parts:
        return annotation
    return reduce(operator.or_, opened) if origin in (Union, UnionType) else origin[opened]
