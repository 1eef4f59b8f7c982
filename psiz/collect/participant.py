"""All that a participant can reach: the page, the stimuli, and their own session."""

import asyncio
import logging
import re
import sqlite3
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Route

from psiz.collect.limits import MAX_UPLOAD_SECONDS, RefusedError
from psiz.collect.page import page_files
from psiz.collect.sessions import Sessions, State
from psiz.collect.stimuli import MEDIA_TYPES
from psiz.collect.study import STIMULI_PATH
from psiz.collect.writer import Writer

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_TOKEN = re.compile(r"Bearer ([0-9a-f]{32})")

Endpoint = Callable[[Request], Awaitable[Response]]


def participant_routes(sessions: Sessions, writer: Writer, *, is_preview: bool) -> list[BaseRoute]:
    stimuli = sessions.study.stimuli
    description = sessions.study.for_page() | {"key": sessions.key, "is_preview": is_preview}

    async def study(request: Request) -> Response:
        return JSONResponse(description)

    async def stimulus(request: Request) -> Response:
        if (index := sessions.files.get(request.path_params["key"])) is None:
            return Response(status_code=404)
        file, headers = stimuli.file(index), {"Cache-Control": "private, max-age=86400"}
        return FileResponse(file, headers=headers, media_type=MEDIA_TYPES[file.suffix.lower()])

    return [
        *(_static(*file) for file in page_files(["session.js"]).items()),
        Route("/study", study),
        Route(f"/{STIMULI_PATH}/{{key}}", stimulus),
        Route("/session", _posted(sessions.join, writer), methods=["POST"]),
        Route("/answer", _posted(sessions.answer, writer), methods=["POST"]),
    ]


def _static(name: str, content: bytes) -> Route:
    async def endpoint(request: Request) -> Response:
        return Response(content, media_type=_TYPES[Path(name).suffix])

    return Route(f"/{name.removesuffix('index.html')}", endpoint)


def _posted(action: Callable[[str, dict[str, Any]], State], writer: Writer) -> Endpoint:
    async def endpoint(request: Request) -> Response:
        try:
            # Another site's page cannot send this header, so it cannot post for its visitors.
            if not (token := _TOKEN.fullmatch(request.headers.get("Authorization", ""))):
                raise RefusedError(401, "ended")
            return JSONResponse(await writer.run(partial(action, token[1], await _body(request))))
        except RefusedError as refusal:
            return JSONResponse({"refused": refusal.reason}, refusal.status)
        except sqlite3.Error as error:
            logging.getLogger(__name__).error("Cannot save: %s. The page will try again.", error)
            return JSONResponse({"refused": "busy"}, 503)

    return endpoint


async def _body(request: Request) -> dict[str, Any]:
    try:
        async with asyncio.timeout(MAX_UPLOAD_SECONDS):
            body = await request.json()
    except (TimeoutError, ClientDisconnect):
        raise RefusedError(408, "busy") from None
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise RefusedError(400, "malformed")
    return body
