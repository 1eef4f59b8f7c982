"""``psiz app``: the local app, for people who do not program."""

import signal
from typing import Annotated

import typer

from psiz._internal import extras


def command(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    max_upload_mb: Annotated[
        int, typer.Option(min=1, metavar="N", help="The largest file to accept, in megabytes.")
    ] = 500,
) -> None:
    """Open a page that goes from a file to a result, with no code.

    It runs on this computer alone, and needs no network. Ctrl-C stops it.
    """
    extras.require("app", "psiz app")
    from psiz.app import serve

    # Closing the terminal must remove the uploads, as Ctrl-C does.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    serve(port, browser=browser, max_upload_mb=max_upload_mb)
