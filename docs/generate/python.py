"""The Python reference: python.template, with each `::: name` replaced by that name's docs."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import griffe

from docs.generate.markdown import link, table

DOCS = Path(__file__).parents[1]
TEMPLATE = Path(__file__).with_suffix(".template")
ENTRY = re.compile(r"^::: (\S+)$", re.M)
WIDTH = 100

# Methods of public classes that only nextstop itself calls, or that are shown under `Engine`.
INTERNAL = {
    "Answer": {"fallback"},
    "Baseline": {"catalogue_entries", "loss", "loss_of", "score"},
    "Client": {
        "close",
        "export",
        "fetch_places",
        "forecast_calendar",
        "import_file",
        "recommend_many",
    },
    "ImportOptions": {"of"},
    "Place": {"merged_with", "shown"},
    "World": {
        "state",
        "restored",
        "put_columns",
        "add_events",
        "add_visits",
        "clear_visits",
        "erase",
        "delay",
        "is_visited",
        "put_places",
        "put_users",
        "remove_visits",
        "set_personal",
    },
    "Crowd": {"state", "restored", "reserve", "rows_before", "arrays", "without", "lately"},
}


@cache
def package() -> griffe.Module:
    return griffe.load("nextstop", search_paths=[DOCS.parent / "src"])


def find(path: str) -> griffe.Object:
    found = package()[path.removeprefix("nextstop.")]
    return found.final_target if found.is_alias else found


def with_methods(item: griffe.Object) -> list[griffe.Object]:
    hidden = INTERNAL.get(item.name, ())
    # `Engine` has the operations from its bases, whose docstrings serve where it has none.
    bases = reversed(item.mro()) if item.name == "Engine" else ()
    members = [x for owner in (*bases, item) for x in owner.members.values()]
    methods = [x for x in members if item.is_class and x.is_function]
    inherited = {x.name for x in methods if x.docstring} if item.name == "Engine" else ()
    methods = [x for x in methods if x.docstring or x.name not in inherited]
    return [item, *(m for m in methods if not m.name.startswith("_") and m.name not in hidden)]


def title(item: griffe.Object) -> str:
    owner = "Engine" if item.parent.name.endswith("Operations") else item.parent.name
    return f"{owner}.{item.name}" if item.parent.is_class else item.name


def sections(item: griffe.Object) -> list[griffe.DocstringSection]:
    """The docstring's parts. A record's fields include those that it inherits."""
    parts = griffe.parse_google(
        item.docstring, warnings=False, returns_multiple_items=False, returns_named_value=False
    )
    if "dataclass" in item.labels:
        for base in item.mro():
            fields_in(parts).extend(fields_in(sections(base)))
    return parts


def fields_in(parts: list[griffe.DocstringSection]) -> list[griffe.DocstringAttribute]:
    return next((part.value for part in parts if part.kind.value == "attributes"), [])


def plain(kind: object) -> str:
    """A type without the limits that the HTTP API puts on it."""
    match kind:
        case griffe.ExprSubscript() if str(kind.left) == "Annotated":
            return plain(kind.slice.elements[0])
        case griffe.ExprBinOp():
            return f"{plain(kind.left)} | {plain(kind.right)}"
        case griffe.ExprName() if kind.canonical_path.startswith("nextstop.operations."):
            found = find(kind.canonical_path)
            if found.is_attribute and str(found.value).startswith("Annotated["):
                return plain(found.value)
    return str(kind)


def signature(function: griffe.Function) -> str:
    words, starred = [], False
    for each in function.parameters:
        stars = {"variadic positional": "*", "variadic keyword": "**"}.get(each.kind.value, "")
        if each.kind.value == "keyword-only" and not starred:
            words.append("*")
        starred |= bool(stars) or each.kind.value == "keyword-only"
        default = "" if stars or each.default is None else f" = {each.default}"
        if each.name != "self":
            words.append(f"{stars}{each.name}: {plain(each.annotation)}{default}")
    start, end = f"{title(function)}(", f") -> {function.returns}"
    line = start + ", ".join(words) + end
    return (
        line if len(line) <= WIDTH else start + "".join(f"\n    {w}," for w in words) + f"\n{end}"
    )


def markdown(part: griffe.DocstringSection) -> str:
    match part.kind.value:
        case "text":
            return part.value
        case "parameters":
            rows = [[f"`{x.name}`", x.description] for x in part.value]
            return table(["Argument", "Meaning"], rows)
        case "attributes" if not any(x.annotation for x in part.value):
            return table(["Field", "Meaning"], [[f"`{x.name}`", x.description] for x in part.value])
        case "attributes":
            rows = [
                [f"`{x.name}`", f"`{x.annotation}`" if x.annotation else "", x.description]
                for x in part.value
            ]
            return table(["Field", "Type", "Meaning"], rows)
        case "returns":
            return f"**Returns:** {part.value[0].description}"
        case "raises":
            return "\n\n".join(f"**Raises `{x.annotation}`:** {x.description}" for x in part.value)
        case "admonition" if part.title == "Example":
            return f"```pycon\n{part.value.description}\n```"
    raise ValueError(f"The reference cannot show a section of the kind {part.kind.value}.")


def paragraphs(path: str) -> Iterator[str]:
    for item in with_methods(find(path)):
        yield f"{'####' if item.parent.is_class else '###'} `{title(item)}`"
        if item.is_function:
            yield f"```text\n{signature(item)}\n```"
        if item.parent.is_module and (module := path.rpartition(".")[0]) != "nextstop":
            yield f"In `{module}`."
        if item.is_class and item.bases and str(item.bases[0]).endswith("Error"):
            yield f"A kind of `{item.bases[0]}`."
        yield from map(markdown, sections(item))


def contents(template: str) -> str:
    rows = []
    for section in template.split("\n## ")[1:]:
        items = [find(path) for path in ENTRY.findall(section)]
        items = [x for i in items for x in (with_methods(i) if i.name == "Engine" else [i])]
        names = ", ".join(link(f"`{title(item)}`") for item in items)
        rows.append([link(section.partition("\n")[0]), names])
    return table(["Section", "Names"], rows)


def generate() -> str:
    template = TEMPLATE.read_text("utf-8")
    page = ENTRY.sub(lambda entry: "\n\n".join(paragraphs(entry[1])) + "\n", template)
    page = page.replace("$contents", contents(template)).replace("\n\n```\n", "\n```\n")
    return re.sub(r"\n{3,}", "\n\n", page).rstrip() + "\n"
