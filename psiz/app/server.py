"""Serve the app to this computer alone."""

import os
import socket
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path

import shiny
import uvicorn
from shiny import Inputs, Outputs, Session, module

from psiz._internal import checks
from psiz.app import layout
from psiz.app.guard import LOOPBACK, Guard
from psiz.app.job import Job
from psiz.app.loader import Loader
from psiz.app.preference import PreferenceJob
from psiz.app.runner import Runner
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
    os.environ["SHINY_OTEL_COLLECT"] = "none"  # even where OpenTelemetry is set up
    jobs = [SimilarityJob(), PreferenceJob()]

    def start_tab(input: Inputs) -> None:
        for job in jobs:
            _job_in_tab(job.name, job, lambda: input.mode() == "advanced")

    static = {"/static": Path(__file__).parent / "static"}
    app = shiny.App(
        layout.page(jobs, max_upload_mb), start_tab, static_assets=static, test_mode=False
    )
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise OSError(f"Port {port} is taken or not allowed. Choose another, or 0.") from error
    with listener:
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


@module.server
def _job_in_tab(
    input: Inputs, output: Outputs, session: Session, job: Job, is_advanced: Callable[[], bool]
) -> None:
    """All state lives in these two, so tabs share nothing."""
    loader = Loader(job, input, output, session)
    Runner(job, input, output, session, loader, is_advanced)
