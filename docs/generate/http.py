"""The reference of the HTTP API, from the server's OpenAPI schema."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import nextstop
from docs.generate.markdown import link, table
from nextstop.server.app import create_app
from nextstop.server.http.auth import ROLE_KEY
from nextstop.server.settings import Settings

INTRODUCTION = """# HTTP API

This page lists every route. `make reference` generates it from the OpenAPI schema, which a
running server gives at `/openapi.json` and shows at `/docs`. [The server's
conventions](server.md) cover paging, times and errors, and [Access](../run/access.md) covers
tokens.

`~` stands for `/v1/users/{user}`. An operator key can call every route that needs a token."""
WHO = {
    "operator": "It needs an operator key.",
    "monitor": "It needs a monitor key.",
    "user": "It needs a user's token.",
    "public": "It needs a user's token or a public key.",
    "device": "It needs a user's token or a device token.",
}
ENVELOPES = {
    "Page": "a page of {}",
    "Items": "`items`, a list of {}",
    "Suggestions": "the `model`'s name and `items`, a list of {}",
}
RANGES = ("minimum", "maximum", ""), ("minItems", "maxItems", " items")


class Page:
    def __init__(self, schema: dict) -> None:
        self._paths, self._schemas = schema["paths"], schema["components"]["schemas"]
        self._linked: list[str] = []  # the objects that the page must describe itself

    def text(self) -> str:
        by_tag = defaultdict(list)
        for path, methods in self._paths.items():
            for method, route in methods.items():
                title = f"`{method.upper()} {path.replace('/v1/users/{user}', '~')}`"
                by_tag[route["tags"][0]].append((title, route))
        contents = [[link(x), ", ".join(link(title) for title, _ in y)] for x, y in by_tag.items()]
        parts = [INTRODUCTION, table(["Topic", "Routes"], contents)]
        for tag, routes in by_tag.items():
            parts += [
                f"## {tag}",
                *(x for title, route in routes for x in self._route(title, route)),
            ]
        parts += [
            "## Objects",
            "Those that the library has too are in the [Python reference](python.md#results).",
        ]
        for name in self._linked:  # which grows meanwhile
            parts += [f"### `{name}`", self._fields("Field", self._schemas[name])]
        return "\n\n".join(parts) + "\n"

    def _route(self, title: str, route: dict) -> Iterator[str]:
        yield f"### {title}"
        yield " ".join(filter(None, [route["description"], WHO.get(route.get(ROLE_KEY))]))
        if query := [x for x in route.get("parameters", ()) if x["in"] == "query"]:
            properties = {x["name"]: x["schema"] for x in query}
            required = [x["name"] for x in query if x["required"]]
            yield self._fields("Query parameter", {"properties": properties, "required": required})
        body = route.get("requestBody", {})
        if sent := body.get("content", {}).get("application/json", {}).get("schema"):
            name = sent.get("anyOf", [sent])[0].get("$ref", "").rpartition("/")[2]
            if name:
                yield self._fields("Field of the body", self._schemas[name])
            else:
                yield f"The body is: {self._type(sent)}."
        elif "description" in body:
            yield f"The body is: {body['description']}"
        status, reply = next(iter(route["responses"].items()))
        kind, content = next(iter(reply.get("content", {}).items()), (None, {}))
        given = self._type(content["schema"]) if content.get("schema") and "json" in kind else kind
        yield f"The reply is {status}, with {given or 'no body'}."

    def _fields(self, heading: str, schema: dict) -> str:
        def need(name: str, field: dict) -> str:
            if field.get("default") is not None:
                return f"The default is `{json.dumps(field['default'])}`."
            return "Required." if heading != "Field" and name in schema.get("required", ()) else ""

        rows = [
            [f"`{name}`", self._type(x), f"{x.get('description', '')} {need(name, x)}"]
            for name, x in schema["properties"].items()
        ]
        return table([heading, "Type", "Meaning"], rows)

    def _type(self, schema: dict) -> str:
        if name := schema.get("$ref", "").rpartition("/")[2]:
            return self._named(name)
        if "anyOf" in schema:
            return " or ".join(map(self._type, schema["anyOf"]))
        if "enum" in schema:
            return ", ".join(f"`{x}`" for x in schema["enum"])
        if "prefixItems" in schema:
            return "`[lat, lon]`"
        text = schema.get("format") or schema.get("type", "any")
        if "items" in schema:
            text = f"a list of {self._type(schema['items'])}"
        for least, most, unit in RANGES:
            if most in schema:
                text += f" ({schema.get(least, 0):,.0f} to {schema[most]:,.0f}{unit})"
        return text

    def _named(self, name: str) -> str:
        if wrapped := re.fullmatch(r"(\w+?)_(\w+)_", name):
            return ENVELOPES[wrapped[1]].format(
                self._type(self._schemas[name]["properties"]["items"]["items"])
            )
        if name in nextstop.__all__:
            return f"[`{name}`](python.md#{name.lower()})"
        if "properties" not in self._schemas[name]:
            return self._type(self._schemas[name])
        if name not in self._linked:
            self._linked.append(name)
        return link(f"`{name}`")


def generate() -> str:
    with TemporaryDirectory() as folder, nextstop.open(folder) as engine:
        return Page(create_app(engine, Settings()).openapi()).text()
