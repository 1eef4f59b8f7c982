"""Who may talk to the server, and what it leaves behind."""

import http.client
import json
import re
import signal
import socket
import subprocess
import sys

import pytest

from psiz.cli import main

pytest.importorskip("shiny", reason="the app extra is not installed")
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def request(app, path="/", headers=None, method="GET", body=None):
    connection = http.client.HTTPConnection("127.0.0.1", app.port, timeout=60)
    connection.request(method, path, body, headers or {})
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def open_socket(app, origin=None):
    address = f"ws://127.0.0.1:{app.port}/websocket/"
    return connect(address, origin=origin or app.url.rstrip("/"), proxy=None, open_timeout=60)


def test_the_page_loads_only_from_the_app(app):
    page = request(app)
    assert page.status == 200
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert "Up to 1 MB a file" in page.text
    assert not re.search(r"""(src|href)=["'](https?:)?//""", page.text)


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/", {"Host": "localhost:{port}"}, 200),
        ("/", {"Origin": "http://127.0.0.1:{port}"}, 200),
        ("/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ("/", {"Host": "other.example:{port}"}, 403),
        ("/", {"Host": "other.example:{port}", "Origin": "http://other.example:{port}"}, 403),
        ("/", {"Origin": "http://other.example"}, 403),
        ("/", {"Origin": "http://127.0.0.1:1"}, 403),
        ("/", {"Origin": "null"}, 403),
        ("/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ("/static/app.js", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}, 403),
    ],
)
def test_other_sites_are_refused(app, path, headers, status):
    headers = {name: value.format(port=app.port) for name, value in headers.items()}
    assert request(app, path, headers).status == status


def test_other_sites_cannot_open_a_session(app):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(app, "http://other.example")


def test_an_upload_is_refused_by_its_stated_size(app):
    path = "/session/any/upload/any"
    refusal = request(app, path, {"Content-Length": "1000001"}, "POST")
    assert (refusal.status, refusal.text) == (413, "The file is over the 1 MB limit.")
    assert request(app, path, {"Transfer-Encoding": "chunked"}, "POST").status == 411


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_stopping_the_app_removes_uploads(own_app, stop):
    with open_socket(own_app) as tab:
        tab.send(json.dumps({"method": "init", "data": {}}))
        file = {"name": "a.csv", "size": 4, "type": "text/csv"}
        tab.send(json.dumps({"method": "uploadInit", "args": [[file]], "tag": 1}))
        while "response" not in (message := json.loads(tab.recv(60))):
            pass
        url = "/" + message["response"]["value"]["uploadUrl"]
        assert request(own_app, url, method="POST", body=b"a,b\n").status == 200
        assert list(own_app.scratch.rglob("*.csv"))
        own_app.process.send_signal(stop)
        own_app.process.wait(60)
    assert not list(own_app.scratch.iterdir())


def test_a_taken_port_is_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="1"):
        main(["app", "--no-browser", "--port", str(taken.getsockname()[1])])
    assert "is taken" in capsys.readouterr().err


def test_the_page_opens_without_tensorflow():
    code = "import sys, psiz.app.server; sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
