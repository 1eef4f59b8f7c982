"""Serve the app to this computer alone."""

import os
import socket
import threading
import webbrowser
from pathlib import Path
from unittest.mock import patch

import shiny
import uvicorn

from psiz._internal import checks
from psiz.app import layout, wiring
from psiz.app.guard import LOOPBACK, Guard
from psiz.app.preference import PreferenceJob
from psiz.app.similarity import SimilarityJob


def serve(port: int = 0, *, browser: bool = True, max_upload_mb: int = 500) -> None:
    """Run the app on 127.0.0.1 until Ctrl-C.

    Parameters
    ----------
    port : int
        0 takes any free port. The address is printed.
    browser : bool
        Whether to open the page.
    max_upload_mb : int
        The largest file to accept, in megabytes.
    """
    checks.count("port", port, 0, 65535)
    checks.count("max_upload_mb", max_upload_mb)
    jobs = [SimilarityJob(), PreferenceJob()]

    def start_tab(input: shiny.Inputs) -> None:
        for job in jobs:
            wiring.connect(job.name, job)

    static = {"/static": Path(__file__).parent / "static"}
    app = shiny.App(
        layout.page(jobs, max_upload_mb), start_tab, static_assets=static, test_mode=False
    )
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise OSError(f"Port {port} is taken or not allowed. Choose another, or 0.") from error
    # No telemetry, even where OpenTelemetry is set up.
    with listener, patch.dict(os.environ, SHINY_OTEL_COLLECT="none"):
        port = listener.getsockname()[1]
        address = f"http://{LOOPBACK}:{port}/"
        print(f"The app is at {address} (Ctrl-C stops it).", flush=True)
        if browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            Guard(app, port, max_upload_mb),
            log_level="warning",
            ws_ping_timeout=None,  # a busy computer or a sleeping tab must not lose its run
            timeout_graceful_shutdown=5,
        )
        uvicorn.Server(config).run([listener])
