"""Run a psiz command that serves a page, and fetch the page with its scripts and styles."""

import re
import signal
import subprocess
import sys
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

from bs4 import BeautifulSoup

fetch = build_opener(ProxyHandler({})).open
with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True) as server:
    try:
        address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        page = BeautifulSoup(fetch(address, timeout=60).read(), "html.parser")
        tags = page.select("script[src], link[rel=stylesheet]")
        files = [fetch(urljoin(address, tag.get("src") or tag["href"])).read() for tag in tags]
    finally:
        server.send_signal(signal.SIGINT)
if not files or not all(files):
    sys.exit(f"{sys.argv[1:]} serves no scripts, or an empty one.")
