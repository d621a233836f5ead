import hashlib
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from plc.datasets import Downloads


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


class FakeOpenML:
    """Puts replies shaped like OpenML's on a loopback server."""

    ROWS = tuple(f"{i},{'ab'[i % 2]},{250 + i % 7}.5" for i in range(12))
    ARFF = "\n".join(
        [
            "@relation toy",
            "@attribute row numeric",
            "@attribute kind {a,b}",
            "@attribute size numeric",
            "@data",
            *ROWS,
            "",
        ]
    ).encode()

    def __init__(self, server, cache):
        self.server = server
        self.downloads = Downloads(openml=server.url, uci=server.url, cache=str(cache), timeout=2)

    @staticmethod
    def xml(tag, body):
        return f'<oml:{tag} xmlns:oml="http://openml.org/openml">{body}</oml:{tag}>'.encode()

    def dataset(self, number, arff=ARFF, target="kind", extra=""):
        self.server.files[f"/{number}.arff"] = arff
        self.server.files[f"/data/{number}"] = self.xml(
            "data_set_description",
            f"<oml:id>{number}</oml:id><oml:name>toy{number}</oml:name>"
            f"<oml:url>{self.server.url}/{number}.arff</oml:url>"
            f"<oml:md5_checksum>{hashlib.md5(arff).hexdigest()}</oml:md5_checksum>"
            f"<oml:default_target_attribute>{target}</oml:default_target_attribute>"
            f"<oml:row_id_attribute>row</oml:row_id_attribute>{extra}",
        )

    def task(self, number, dataset, kind=1):
        """Two repeats of three folds, in which row i is tested in fold (i // 2 + repeat) % 3."""
        lines = [
            f"{'TEST' if (row // 2 + repeat) % 3 == fold else 'TRAIN'},{row},{repeat},{fold}\n"
            for repeat in (0, 1)
            for fold in (0, 1, 2)
            for row in range(12)
        ]
        self.server.files[f"/splits/{number}.arff"] = (
            "@relation splits\n\n@attribute type {TRAIN,TEST}\n@attribute rowid numeric\n"
            "@attribute repeat numeric\n@attribute fold numeric\n\n@data\n" + "".join(lines)
        ).encode()
        self.server.files[f"/task/{number}"] = self.xml(
            "task",
            f"<oml:task_id>{number}</oml:task_id><oml:task_type_id>{kind}</oml:task_type_id>"
            f'<oml:input name="source_data"><oml:data_set><oml:data_set_id>{dataset}'
            "</oml:data_set_id><oml:target_feature>kind</oml:target_feature></oml:data_set>"
            '</oml:input><oml:input name="estimation_procedure"><oml:estimation_procedure>'
            f"<oml:data_splits_url>{self.server.url}/splits/{number}.arff</oml:data_splits_url>"
            '<oml:parameter name="number_repeats">2</oml:parameter>'
            '<oml:parameter name="number_folds">3</oml:parameter>'
            '<oml:parameter name="percentage"></oml:parameter>'
            "</oml:estimation_procedure></oml:input>",
        )

    def suite(self, number, datasets=(), tasks=()):
        self.server.files[f"/study/{number}"] = self.xml(
            "study",
            f"<oml:id>{number}</oml:id><oml:data>"
            + "".join(f"<oml:data_id>{dataset}</oml:data_id>" for dataset in datasets)
            + "</oml:data><oml:tasks>"
            + "".join(f"<oml:task_id>{task}</oml:task_id>" for task in tasks)
            + "</oml:tasks>",
        )

    def fail(self, path, status, body=b"", times=1):
        """Answer the next requests for `path` so. The headers of all requests are kept."""
        failures = [(status, body)] * times
        usual = self.server.RequestHandlerClass
        self.headers = []
        seen = self.headers

        class Failing(usual):
            def do_GET(self):
                seen.append(f"{self.path} {self.headers}")
                if self.path != path or not failures:
                    return super().do_GET()
                code, content = failures.pop()
                self.send_response(code)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        self.server.RequestHandlerClass = Failing


@pytest.fixture
def openml(server, tmp_path):
    fake = FakeOpenML(server, tmp_path / "cache")
    fake.dataset(7)
    return fake
