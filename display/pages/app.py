"""The pages' routes. Browsers pull, so no queue between here and a screen can hold an old result."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from ...core.errors import UserError
from ...core.limits import MAX_REQUEST_BYTES
from ...core.protocol import VisitProtocol
from ..feed import Feed
from .guard import BEDSIDE_API
from .operator_words import refusal
from .station_names import distinct_names
from .tile import tile_of

_STATIC = Path(__file__).with_name("static")


def _json(value: object, status: int = 200) -> Response:
    return Response(to_json(value, inf_nan_mode="null"), status, media_type="application/json")


def _page(path: str, name: str, status: int = 200) -> Route:
    return Route(path, lambda _: FileResponse(_STATIC / name, status))


async def _refuse(_: Request, error: Exception) -> Response:
    return _json({"error": refusal(error)}, 400)


def _names(feeds: Sequence[Feed]) -> list[str]:
    return distinct_names([feed.name for feed in feeds], [feed.place for feed in feeds])


def build_app(feeds: Sequence[Feed], running_result: bool, operator: bool, protocol: VisitProtocol | None) -> Starlette:
    async def tiles(_: Request) -> Response:
        named = zip(feeds, _names(feeds), strict=True)
        return _json([replace(tile_of(feed, running_result), station=name) for feed, name in named])

    routes: list[BaseRoute] = [
        _page("/", "bedside.html"),
        Route(BEDSIDE_API, tiles),
        Mount("/static", StaticFiles(directory=_STATIC, follow_symlink=True)),  # an editable install is links
    ]
    if operator:
        routes += _operator_routes(feeds, running_result, protocol)
    else:
        routes.append(_page("/operator", "operator-off.html", 404))
    refusals = dict.fromkeys((UserError, ValidationError, ClientDisconnect), _refuse)
    return Starlette(routes=routes, exception_handlers=refusals)


def _operator_routes(feeds: Sequence[Feed], running_result: bool, protocol: VisitProtocol | None) -> list[Route]:
    from .actions import pass_on  # not at the top: a display for the bedside alone needs no NumPy
    from .console import Console, PageRequest

    consoles = [Console(feed, protocol, running_result) for feed in feeds]

    def console_of(request: Request) -> Console:
        if request.path_params["station"] >= len(consoles):
            raise UserError("This display has no such station.")
        return consoles[int(request.path_params["station"])]

    async def live(request: Request) -> Response:
        view = console_of(request).view(PageRequest.model_validate(dict(request.query_params)))
        return _json(view | {"stations": _names(feeds)})

    async def records(request: Request) -> Response:
        return _json(console_of(request).records())

    async def trend(request: Request) -> Response:
        return _json(console_of(request).trend("run" if request.query_params.get("span") == "run" else "recent"))

    async def command(request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_REQUEST_BYTES:
                raise UserError(f"A command is at most {MAX_REQUEST_BYTES} bytes.")
        console = console_of(request)
        return _json(await run_in_threadpool(pass_on, console.feed, console.steps, body))

    api = "/api/operator/{station:int}"
    return [
        _page("/operator", "operator.html"),
        Route(f"{api}/live", live),
        Route(f"{api}/records", records),
        Route(f"{api}/trend", trend),
        Route(f"{api}/command", command, methods=["POST"]),
    ]
