"""Refuse other sites' requests and oversized uploads, and keep the page off the network."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK = "127.0.0.1"
HEADERS = {
    # Shiny needs inline scripts and eval. Nothing may come from, or go to, another address.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data:; "
    "frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """ASGI middleware around the whole app."""

    def __init__(self, app: ASGIApp, port: int, max_upload_mb: int) -> None:
        self.app, self.max_upload_mb = app, max_upload_mb
        self.hosts = [name + f":{port}" * (port != 80) for name in (LOOPBACK, "localhost")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        app = self.app
        if scope["type"] != "lifespan" and (refusal := self._refusal(scope)):
            app = refusal if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        own_origin = f"http://{headers.get('host')}"
        # A site's images and scripts carry no Origin. A link to the empty page is harmless.
        is_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        if (
            headers.get("host") not in self.hosts
            or headers.get("origin", own_origin) != own_origin
            or not (is_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin"))
        ):
            return PlainTextResponse("This app answers only its own page.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("An upload must state its size.", 411)
        if int(headers.get("content-length", 0)) > self.max_upload_mb * 1_000_000:
            return PlainTextResponse(f"The file is over the {self.max_upload_mb} MB limit.", 413)
        return None
