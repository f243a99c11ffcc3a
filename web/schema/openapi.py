"""Prints the server's OpenAPI schema, from which the client's types are generated."""

import json
import tempfile
from pathlib import Path

import nextstop
from nextstop.server.app import create_app


def with_pairs(schema: dict) -> dict:
    """The generator makes a tuple only of `prefixItems`, and a position is a pair."""
    if schema.get("minItems") == schema.get("maxItems") == 2 and "items" in schema:
        return {"type": "array", "prefixItems": [schema["items"]] * 2}
    return schema


with tempfile.TemporaryDirectory() as folder, nextstop.Engine(Path(folder)) as engine:
    text = json.dumps(create_app(engine).openapi())
print(json.dumps(json.loads(text, object_hook=with_pairs)))
