import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest


@pytest.fixture
def mirrored():
    """The folder with the datasets that the project may not carry."""
    if not os.environ.get("PLC_DATA_DIR"):
        pytest.skip("PLC_DATA_DIR does not name a folder with the download-only datasets")
    return Path(os.environ["PLC_DATA_DIR"])


@pytest.fixture
def closed_port():
    """The address of a loopback port that is ours, and refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0]
        server.requests.append(path)
        fault = server.faults.get(path)
        if fault == "silent":
            server.closing.wait(30)
        elif fault == "failing" or path not in server.files:
            self.send_error(500 if fault else 404)
        else:
            content = server.files[path]
            half = content[: len(content) // 2]
            self.send_response(200)
            self.send_header("Content-Length", str(len(half if fault == "short" else content)))
            self.end_headers()
            self.wfile.write(half if fault in ("short", "dropped") else content)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    """A loopback web server: put bytes in `files`, and the name of a fault in `faults`, by path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {}, {}, []
        server.closing = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
