"""Joins the stored kinds' records into the one value that an export holds as `records`."""

from pydantic import BaseModel, create_model

from forestay.core import kinds
from forestay.core.scope import Scope
from forestay.features.declarations import stored_kinds

_PARTS = [kind.export for kind in stored_kinds() if isinstance(kind.export, kinds.Records)]
Records = create_model("Records", __base__=tuple(part.model for part in _PARTS))


def dump(scope: Scope) -> BaseModel:
    return Records(**{key: value for part in _PARTS for key, value in part.dump(scope)})


def load(scope: Scope, records: BaseModel) -> dict[str, int]:
    """Add what the project lacks, and count it by kind. Nothing that it has is changed."""
    return {noun: count for part in _PARTS for noun, count in part.load(scope, records).items()}
