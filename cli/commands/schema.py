"""`optaxon schema`."""

import json


def schema() -> None:
    """Print the JSON Schema of every message, request and reply.

    Example: optaxon schema > wire.schema.json
    """
    from pydantic import TypeAdapter

    from ...daemon.commands import Reply, Request
    from ...daemon.messages import MESSAGES

    kinds = [(name, "serialization", TypeAdapter(kind)) for name, kind in (MESSAGES | {"reply": Reply}).items()]
    schemas, shared = TypeAdapter.json_schemas([*kinds, ("request", "validation", TypeAdapter(Request))])  # type: ignore[list-item]
    named = {name: found for (name, _), found in schemas.items()}
    document = {"$schema": "https://json-schema.org/draft/2020-12/schema", "properties": named, **shared}
    print(json.dumps(document, indent=1))
