"""Serve a study: the participant's page to anyone, and the rest to whoever has the secret."""

import hmac
import secrets
import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route, Router
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from psiz._internal import checks
from psiz._internal.storage import PathLike
from psiz.collect import database
from psiz.collect.limits import MAX_BODY_BYTES, MAX_CONNECTIONS
from psiz.collect.participant import participant_routes
from psiz.collect.researcher import ResearcherPage
from psiz.collect.sessions import Sessions
from psiz.collect.study import OnlineStudy
from psiz.collect.workers import Worker
from psiz.collect.writer import Writer

SECRET_FILE = "secret.txt"
MIN_SECRET_LENGTH = 32
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "media-src 'self' blob:; base-uri 'none'; form-action 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}


def serve(folder: PathLike, port: int = 8000, *, host: str = "127.0.0.1") -> None:
    """Run a study until Ctrl-C, and print its addresses.

    Parameters
    ----------
    port : int
        0 takes any free port.
    host : str
        The address to listen on. By default only this computer can connect, which is also right
        behind a proxy that adds HTTPS.
    """
    checks.count("port", port, 0, 65535)
    study = OnlineStudy.open(folder)
    secret = _secret(study.folder)
    with _listen(host, port) as listener, _application(study, secret) as app:
        name = f"[{host}]" if ":" in host else host
        address = f"http://{name}:{listener.getsockname()[1]}/"
        print(
            f"Participants: {address}\n"
            f"Preview:      {address}preview/{_preview_key(secret)}/\n"
            f"Researcher:   {address}researcher/{secret}/\n"
            f"Serving {study!r}. Ctrl-C stops it.",
            flush=True,
        )
        config = uvicorn.Config(
            app,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,  # it would hold network addresses, ids and the secret
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=5,
        )
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise OSError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or replies wait 40 ms
    return listener


def _secret(folder: Path) -> str:
    if not (file := folder / SECRET_FILE).exists():
        file.touch(0o600)
        file.write_text(secrets.token_hex(MIN_SECRET_LENGTH // 2) + "\n", encoding="ascii")
    secret = file.read_text(encoding="ascii", errors="replace").strip()
    if len(secret) < MIN_SECRET_LENGTH or not secret.isalnum():
        raise ValueError(f"{file} is not {MIN_SECRET_LENGTH} letters and digits. Delete it.")
    return secret


def _preview_key(secret: str) -> str:
    """A colleague who is sent the preview learns nothing of the secret."""
    return hmac.new(secret.encode(), b"preview", "sha256").hexdigest()[:MIN_SECRET_LENGTH]


@contextmanager
def _application(study: OnlineStudy, secret: str) -> Iterator[ASGIApp]:
    with ExitStack() as stack:

        def routes_of(sessions: Sessions, *, is_preview: bool) -> list[BaseRoute]:
            writer = stack.enter_context(closing(Writer(sessions.db)))
            return participant_routes(sessions, writer, is_preview=is_preview)

        sessions, refitter = Sessions(stack.enter_context(database.opened(study)), study), None
        if study.settings.selection == "active":
            refitter = Worker("psiz.collect.refit", study.folder, sessions.offer)
            stack.enter_context(closing(refitter)).start()
        scratch, key = (
            stack.enter_context(closing(database.connect(":memory:"))),
            _preview_key(secret),
        )
        database.prepare(scratch, preview := study.for_preview())
        page = ResearcherPage(study, f"../../preview/{key}/", refitter)
        stack.enter_context(closing(page.reviewer))
        routes = [
            *routes_of(sessions, is_preview=False),
            *_behind("preview", key, routes_of(Sessions(scratch, preview), is_preview=True)),
            *_behind("researcher", secret, page.routes()),
        ]
        middleware = [Middleware(_with_headers)]
        app = Starlette(routes=routes, middleware=middleware, max_body_size=MAX_BODY_BYTES)
        app.router.redirect_slashes = False  # behind a proxy, that would lead out of HTTPS
        yield app


def _behind(name: str, secret: str, routes: list[BaseRoute]) -> list[BaseRoute]:
    router = Router(routes, redirect_slashes=False)

    async def add_slash(request: Request) -> Response:
        return RedirectResponse(f"./{quote(request.path_params['secret'], safe='')}/")

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        given = scope["path_params"]["secret"].encode(errors="replace")
        is_right = hmac.compare_digest(given, secret.encode())
        await (router if is_right else PlainTextResponse("Not Found", 404))(scope, receive, send)

    return [Route(f"/{name}/{{secret}}", add_slash), Mount(f"/{name}/{{secret}}", guarded)]


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def wrapped(scope: Scope, receive: Receive, send: Send) -> None:
        async def add_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await app(scope, receive, add_headers)

    return wrapped
