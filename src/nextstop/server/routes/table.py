"""The JSON routes, made from the table of operations.

FastAPI matches them and describes them. Its way of finding arguments and of checking a reply would
cost more than all else that the server adds to an answer, so `_Endpoint` does that part.
"""

import re
from functools import cache, cached_property
from inspect import Parameter, Signature
from operator import attrgetter
from typing import Annotated, Any, cast, get_args

from fastapi import APIRouter, Body, Path, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from pydantic import Field, TypeAdapter, ValidationError, create_model
from starlette.routing import BaseRoute
from starlette.types import Receive, Scope, Send

from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.records.guide import Answer
from nextstop.engine import dispatch
from nextstop.operations import arguments as types
from nextstop.operations.caller import Caller
from nextstop.operations.table import OPERATIONS, Operation, Route
from nextstop.server.http import auth, errors, json_body, schemas, visitors
from nextstop.server.http.admission import CONTENT, count_batch, count_visitor
from nextstop.server.http.unknown_arguments import refuse_unknown_arguments
from nextstop.server.service import Service, service_of

Fields = dict[str, tuple[Any, Any]]  # by the route's name for each: its type, and its default
_PAGING: Fields = {
    "limit": (Annotated[int, types.between(1, types.MAX_PAGE)], 100),
    "offset": (Annotated[int, types.between(0, 10**9)], 0),
}
_TAGS = {
    "guide": "Recommendations",
    "events": "Recommendations",
    "rows": "Recommendations",
    "plans": "Recommendations",
    "habits": "Routines",
    "ingest": "Imports",
}
_ENVELOPES: dict[Any, Any] = {
    "pages": schemas.Page,
    "page": schemas.Page,
    "items": schemas.Items,
    "suggestions": schemas.Suggestions,
}


@cache
def routes() -> list[BaseRoute]:
    """Recommendations come first, since routes are tried in order."""
    dispatch.load_functions()
    router = APIRouter(responses=errors.RESPONSES, generate_unique_id_function=attrgetter("name"))
    for operation in sorted(OPERATIONS.values(), key=lambda each: each.name != "recommend"):
        for route in operation.routes:
            endpoint = _Endpoint(operation, route)
            router.add_api_route(
                route.path,
                endpoint.described(),
                methods=[route.method],
                name=route.name or operation.name,
                status_code=endpoint.status,
                response_model=endpoint.reply_type,
                description=_for_http(operation.summary),
                openapi_extra={auth.ROLE_KEY: route.role or operation.role},
                tags=[_TAGS.get(operation.topic, operation.topic.capitalize())],
            )
            cast(APIRoute, router.routes[-1]).app = endpoint
    return router.routes


def suggestions(service: Service, name: str, found: list, kind: Any) -> Any:
    """Every list of places that is sent passes through here, and is counted."""
    if not isinstance(found, Answer):
        service.metrics.answer(name, "guide", len(found), None)
        return kind.model_construct(items=found, model="guide")
    service.metrics.answer(name, found.model, len(found), found.fallback)
    wishes = {"understood": found.understood, "emptied_by": found.emptied_by}
    return kind.model_construct(
        items=found, model=found.model, request_id=found.request_id, **wishes
    )


def fields_of(operation: Operation, route: Route) -> Fields:
    """The arguments that the request gives."""
    fields: Fields = {}
    for name in operation.parameters:
        kind, default = operation.types[name], operation.defaults.get(name, ...)
        if name in (*route.in_path, *route.required):
            kind, default = get_args(kind)[0] if type(None) in get_args(kind) else kind, ...
        if name not in route.fixed:
            told = Field(description=_for_http(operation.explanations.get(name)))
            fields[route.renamed.get(name, name)] = Annotated[kind, told], default
    if operation.envelope(route) == "pages":
        fields = {x: fields[x] for x in fields if x != "n" or "offset" not in fields} | _PAGING
    return fields


def model_of(name: str, fields: Fields) -> Any:
    return create_model(name, __config__=types.STRICT, **fields)  # type: ignore[call-overload]


def _for_http(text: str | None) -> str | None:
    """Without links into the manual, or the library's ranges: the schema states its own."""
    return text and re.sub(r"\[(.*?)\]\(.*?\)|, (from 1 to|at most) (1,000|366)", r"\1", text)


class _Endpoint:
    def __init__(self, operation: Operation, route: Route) -> None:
        self._operation, self._route = operation, route
        self._envelope, result = operation.envelope(route), operation.result
        self.reply_type: Any = None if result is type(None) else result
        if self._envelope:
            self.reply_type = _ENVELOPES[self._envelope][get_args(result)[0]]
        self.status = route.status or (200 if self.reply_type else 204)
        self._list_name = route.path.rpartition("/")[2]
        self._own_names = {here: name for name, here in route.renamed.items()}

        fields = fields_of(operation, route)
        self._in_path = {x: fields.pop(x) for x in (route.renamed.get(y, y) for y in route.in_path)}
        self._body_type: Any = fields.pop(route.body)[0] if route.body else None
        self._in_query, self._needs_body = fields, bool(route.body)
        if fields and route.method not in ("GET", "DELETE"):
            title = (route.name or operation.name).title().replace("_", "") + "Request"
            self._body_type, self._in_query = model_of(title, fields), {}
            self._needs_body = any(default is ... for _, default in fields.values())

    def described(self) -> Any:
        """A function with this route's arguments, for the schema. It is never called."""
        fields: Fields = {"bearer": (auth.Bearer, ...)}
        if self._operation.role != "monitor":
            fields["cookie"] = auth.Cookie, ...
        for where, given in (Path, self._in_path), (Query, self._in_query):
            for name, (kind, default) in given.items():
                told = self._operation.explanations.get(self._own_names.get(name, name))
                fields[name] = Annotated[kind, where(description=_for_http(told))], default
        if self._body_type:
            kind = self._body_type if self._needs_body else self._body_type | None
            fields["body"] = Annotated[kind, Body()], ... if self._needs_body else None

        def endpoint() -> None: ...

        endpoint.__signature__ = Signature(  # type: ignore[attr-defined]
            [
                Parameter(
                    x,
                    Parameter.KEYWORD_ONLY,
                    default=Parameter.empty if y is ... else y,
                    annotation=kind,
                )
                for x, (kind, y) in fields.items()
            ]
        )
        return endpoint

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, operation = Request(scope, receive), self._operation
        caller = auth.caller_of(request, service := service_of(request))
        in_path = {x: schemas.in_path(x, value) for x, value in scope["path_params"].items()}
        caller.require(self._route.role or operation.role, in_path.get("user"))
        if scope["query_string"] or request.method == "DELETE":
            await refuse_unknown_arguments(request)
        try:
            if operation.name == "recommend":
                arguments = self._arguments(request, in_path)
                answer = await service.recommend_queue.answer(caller, arguments)
                content = self._encoded(service, answer)
            else:
                content = await run_in_threadpool(self._answer, caller, request, in_path)
        except InputError as error:
            error.field = self._route.renamed.get(error.field or "", error.field)
            if (
                operation.name == "plan"
                and isinstance(error, NotFoundError)
                and error.field == "kinds"
            ):
                suggestions(service, self._list_name, [], self.reply_type)
            raise
        reply = Response(content, self.status, media_type="application/json" if content else None)
        if operation.name == "forget" and caller.token and caller.token.kind == "session":
            reply.delete_cookie(auth.SESSION_COOKIE)
        await reply(scope, receive, send)

    def _answer(self, caller: Caller, request: Request, in_path: dict[str, str]) -> bytes | None:
        operation, service = self._operation, service_of(request)
        arguments, window = self._arguments(request, in_path), None
        if caller.role == "public" and caller.token:
            visitors.refuse_costly(arguments)
            if (rows := len(arguments.get("rows", ()))) > 1:
                count_visitor(service, request, rows - 1)
                count_batch(service, caller.token, rows)
        if self._envelope == "pages":
            window = arguments["offset"], arguments["limit"] + 1
        if operation.name.endswith("_of_many") and caller.token:
            batch = arguments[self._route.body or ""]
            count_batch(service, caller.token, len({x["user"] for x in batch}))
        result = dispatch.perform(service.context, caller, operation, arguments, window)
        service.metrics.note_stored(operation.name, result)
        for row in result if operation.name == "rows" else ():
            service.metrics.answer("rows", row.model, len(row.items))
        return self._encoded(service, result, window)

    def _arguments(self, request: Request, in_path: dict[str, str]) -> dict[str, Any]:
        given: dict[str, Any] = {}
        try:
            if self._in_query or "day" in in_path:
                texts = {**request.query_params, **in_path}
                given = vars(self._query.model_validate(texts, strict=False))
            if self._body_type and ((content := request.scope[CONTENT]) or self._needs_body):
                parsed = json_body.parsed(content)
                if parsed is not None or self._needs_body:
                    body = self._body.validate_python(parsed)
                    given = {self._route.body: body} if self._route.body else vars(body)
        except ValidationError as error:
            raise schemas.refusal(error.errors()[0]) from None
        given = self._defaults | in_path | given
        return {self._own_names.get(x, x): given[x] for x in given} if self._own_names else given

    def _encoded(
        self, service: Service, result: Any, window: tuple[int, int] | None = None
    ) -> bytes | None:
        if self._envelope == "suggestions":
            result = suggestions(service, self._list_name, result, self.reply_type)
        elif self._envelope:
            offset, most = window or (0, len(result) + 1)
            following = offset + most - 1 if len(result) == most else None
            result = self.reply_type.model_construct(
                items=result[: most - 1], next_offset=following
            )
        return self.reply_type and self._reply.dump_json(result)

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        paging = {x: default for x, (_, default) in _PAGING.items() if self._envelope == "pages"}
        return self._operation.defaults | paging | dict(self._route.fixed)

    @cached_property
    def _query(self) -> Any:
        return model_of("Query", self._in_path | self._in_query)

    @cached_property
    def _body(self) -> TypeAdapter:
        return TypeAdapter(self._body_type)

    @cached_property
    def _reply(self) -> TypeAdapter:
        return TypeAdapter(self.reply_type)
