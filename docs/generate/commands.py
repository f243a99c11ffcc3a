"""The reference of the command line, from its own help."""

import re
from collections.abc import Iterator
from inspect import cleandoc

import typer

from docs.generate.markdown import link, table
from nextstop.cli import app

INTRODUCTION = """# Commands

This page lists every command and option, as `--help` does. `make reference` generates it from
the code.

Every command that uses stored data takes `--home FOLDER`, which names the data folder. The
default is `NEXTSTOP_HOME`, or else your platform's data directory. A time is written like
`2026-05-08T19:00`. One with no zone is read by the clocks of where the user then was. A command
that deletes something asks first, but only if its input is a terminal. After an
error, it prints one message and exits with status 1."""


def commands(group, name="nextstop") -> Iterator[tuple[str, object]]:
    for word, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} {word}")
        else:
            yield f"{name} {word}", command


def paragraphs(name, command) -> Iterator[str]:
    context = typer.Context(command)
    usage = " ".join(command.collect_usage_pieces(context)).replace("{", "").replace("}", "")
    yield from (f"## `{name}`", cleandoc(command.help))
    yield f"```text\n{name} {usage.replace('......', '...')}\n```"
    records = filter(None, (x.get_help_record(context) for x in command.params))
    rows = [
        [
            f"`{re.sub(r' <(str|path)>$', '', flag)}`",
            text.replace("[required]", "Required." * (flag[0] == "-")),
        ]
        for flag, text in records
        if not flag.startswith("--home") and (flag[0] == "-" or text.strip() != "[required]")
    ]
    if rows:
        yield table(["Argument or option", "Meaning"], rows)


def generate() -> str:
    found = dict(commands(typer.main.get_command(app)))
    contents = [[link(f"`{name}`"), cleandoc(x.help).split("\n\n")[0]] for name, x in found.items()]
    parts = [x for name, command in found.items() for x in paragraphs(name, command)]
    return "\n\n".join([INTRODUCTION, table(["Command", "Purpose"], contents), *parts]) + "\n"
