"""Who may ask what of the pages: the Host, Origin and token checks, and the headers on every reply."""

import re
import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

BEDSIDE_API = "/api/tiles"
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    hosts: tuple[str, ...]
    operator_token: str
    bedside_token: str  # it only reads, since a kiosk keeps it on disk

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # Any port will do, since a tunnel has its own. It is the name that a rebinding site cannot forge.
        if re.sub(r":\d+$", "", host) not in self.hosts:
            return JSONResponse({"error": f"These pages answer only to the name {self.hosts[0]}."}, 421)
        reading = scope["method"] in ("GET", "HEAD")
        if origin != f"{scope['scheme']}://{host}" and not (reading and origin is None):
            return JSONResponse({"error": "That request did not come from these pages."}, 403)
        if not scope["path"].startswith("/api/"):  # the pages themselves hold no data
            return None
        # The operator's token does not open the bedside page either, or it would end up stored in a kiosk.
        token = self.bedside_token if scope["path"] == BEDSIDE_API else self.operator_token
        offered = headers.get("authorization", "").encode("latin-1")
        if not secrets.compare_digest(offered, f"Bearer {token}".encode()):
            return JSONResponse({"error": "This needs the token."}, 401, {"www-authenticate": "Bearer"})
        return None
