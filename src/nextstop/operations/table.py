"""The table of operations. A method's signature is its request and result, at every door."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, update_wrapper
from types import SimpleNamespace
from typing import (
    Annotated,
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

from nextstop.core import checks
from nextstop.core.errors import ForbiddenError, InputError
from nextstop.core.records.guide import Answer, Recommendation, Wish
from nextstop.operations.arguments import Meaning
from nextstop.operations.caller import Role

F = TypeVar("F", bound=Callable)
P = ParamSpec("P")
T = TypeVar("T")
# An operation that only reads, or that changes nothing the second time, is safe to send again.
Effect = Literal["reads", "repeatable", "once"]
# How a list is sent: in pages, as one page, as `items`, or as `items` with the model's name.
Envelope = Literal["pages", "page", "items", "suggestions"]


class Request(SimpleNamespace):
    """An operation's arguments by name, with ids checked and times given their zones."""

    # Over HTTP, the offset and the length of the part of a long list that is wanted.
    window: tuple[int, int] | None = None
    # What `text` asks for, each with the arguments that it sets.
    wishes: Sequence[tuple[Wish, Mapping[str, Any]]] = ()
    # What its scenario adds to a list, and what an experiment's variant does.
    rules: Sequence[Mapping[str, Any]] = ()


@dataclass(frozen=True)
class Route:
    """Where an operation is in the HTTP API. GET and DELETE take a query, and the rest a body."""

    address: str  # the method and the path, in which `~` stands for `/v1/users/{user}`
    name: str | None = None  # in the OpenAPI schema, if that is not the operation's
    status: int | None = None  # if not 200, or 204 for no result
    envelope: Envelope | None = None  # if a list is not sent in pages
    body: str | None = None  # an argument that is the whole body
    renamed: Mapping[str, str] = field(default_factory=dict)  # arguments, with their names here
    fixed: Mapping[str, Any] = field(default_factory=dict)  # arguments that the route itself sets
    required: tuple[str, ...] = ()  # here, though they have defaults
    role: Role | None = None  # if it is not the operation's

    @property
    def method(self) -> str:
        return self.address.partition(" ")[0]

    @property
    def path(self) -> str:
        return self.address.partition(" ")[2].replace("~", "/v1/users/{user}")

    @property
    def in_path(self) -> list[str]:
        """Arguments, by the operation's names for them."""
        own = {here: name for name, here in self.renamed.items()}
        return [own.get(x, x) for x in re.findall(r"\{(\w+)\}", self.path)]


@dataclass(frozen=True)
class Operation:
    method: Callable
    role: Role
    effect: Effect
    routes: tuple[Route, ...]
    is_windowed: bool  # its function applies `Request.window` itself

    @cached_property
    def name(self) -> str:
        return self.method.__name__.lstrip("_")

    @property
    def topic(self) -> str:
        return self.method.__module__.rpartition(".")[2]

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        return dict(list(inspect.signature(self.method).parameters.items())[1:])

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {x: p.default for x, p in self.parameters.items() if p.default is not p.empty}

    @cached_property
    def types(self) -> dict[str, Any]:
        """Of each argument, and of the result as `return`."""
        return get_type_hints(self.method, include_extras=True)

    @cached_property
    def optional(self) -> frozenset[str]:
        """The arguments that may be None."""
        nullable = (x for x in self.parameters if type(None) in get_args(self.types[x]))
        return frozenset([*self.defaults, *nullable])

    @cached_property
    def meanings(self) -> dict[str, Meaning]:
        return {x: found for x in self.parameters if (found := _meaning(self.types[x]))}

    @property
    def summary(self) -> str:
        """What the docstring says before its arguments."""
        return re.split(r"\n\n(?=\w+:\n)", inspect.getdoc(self.method) or "")[0]

    @cached_property
    def explanations(self) -> dict[str, str]:
        """Of each argument."""
        part = (inspect.getdoc(self.method) or "").partition("Args:")[2].partition("\n\n")[0]
        entries = re.findall(r"\n {4}\**(\w+): (.*(?:\n {8}.*)*)", part)
        return {name: " ".join(text.split()) for name, text in entries}

    @cached_property
    def result(self) -> Any:
        """Its type as JSON has it."""
        return list[Recommendation] if self.types["return"] is Answer else self.types["return"]

    def envelope(self, route: Route) -> Envelope | None:
        return route.envelope or ("pages" if get_origin(self.types["return"]) is list else None)

    def bound(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """With the defaults of the arguments that are not given."""
        arguments = self.defaults | dict(given)
        for name in sorted(arguments.keys() ^ self.parameters.keys()):
            fault = "has no argument" if name in arguments else "needs the argument"
            raise InputError(f"{self.name} {fault} {name!r}.", name)
        return arguments

    def check_ids(self, arguments: Mapping[str, Any]) -> None:
        for name, meaning in self.meanings.items():
            is_left_out = arguments[name] is None and name in self.optional
            if meaning is Meaning.ID and not is_left_out:
                checks.identifier(name, arguments[name])


OPERATIONS: dict[str, Operation] = {}


def operation(
    role: Role, effect: Effect, *routes: Route | str, is_windowed: bool = False
) -> Callable[[F], F]:
    """Enter a method in the table. `role` is the least that may ask."""

    def enter(method: F) -> F:
        listed = tuple(Route(x) if isinstance(x, str) else x for x in routes)
        entry = Operation(method, role, effect, listed, is_windowed)
        OPERATIONS[entry.name] = entry
        return method

    return enter


def operation_of(method: Callable) -> Operation:
    return OPERATIONS[method.__name__.lstrip("_")]


class Door:
    """A way to the operations: in this process, or over HTTP."""

    def _ask(self, method: Callable[..., T], arguments: dict[str, Any]) -> T:
        """`arguments` are the method's `locals()`."""
        del arguments["self"]
        result: T = self._perform(operation_of(method), arguments)
        return result

    def _perform(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        raise NotImplementedError


class NotForUsersError(ForbiddenError, AttributeError):
    pass


class UserDoor:
    """A door for one user, whose methods take no `user`."""

    def __init__(self, door: Any, user: str) -> None:
        self._door, self.user = door, user

    def __repr__(self) -> str:
        return f"<nextstop as {self.user!r}>"


def own(method: Callable[Concatenate[Any, str, P], T]) -> Callable[Concatenate[UserDoor, P], T]:
    """The method for a `UserDoor`, without its first argument, which is the user."""

    def call(self: UserDoor, /, *arguments: P.args, **named: P.kwargs) -> T:
        return getattr(self._door, method.__name__)(self.user, *arguments, **named)  # type: ignore[no-any-return]

    return _like(method, call)


def shared(method: Callable[Concatenate[Any, P], T]) -> Callable[Concatenate[UserDoor, P], T]:
    """The method for a `UserDoor`, as it is. It answers from that user's view."""

    def call(self: UserDoor, /, *arguments: P.args, **named: P.kwargs) -> T:
        return getattr(self._door, method.__name__)(*arguments, **named)  # type: ignore[no-any-return]

    return _like(method, call)


def _like(method: Callable, call: F) -> F:
    update_wrapper(call, method)
    signature = inspect.signature(method)
    kept = [x for x in signature.parameters.values() if x.name != "user"]
    call.__signature__ = signature.replace(parameters=kept)  # type: ignore[attr-defined]
    call.__doc__ = re.sub(r"\n +user: .*(\n {16}.*)*", "", method.__doc__ or "")
    return call


def _meaning(kind: Any) -> Meaning | None:
    parts = get_args(kind)
    if get_origin(kind) is Annotated:
        return next((x for x in parts if isinstance(x, Meaning)), None)
    return _meaning(parts[0]) if type(None) in parts else None
