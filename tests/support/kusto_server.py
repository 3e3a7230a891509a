"""A Kusto cluster on loopback for the real client to talk to: the embedded engine, plus scripted faults and delays.

with KustoServer(data=folder) as server:
    server.script.append(Reply(429))       # the next request is throttled; later ones are answered from the folder
    run(..., cluster=server.url, database="ops")
"""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd

from nissist_kernel.engines.registry import Engines
from nissist_kernel.engines.result import Request
from nissist_kernel.settings import Settings

TYPES = {"i": "long", "f": "real", "b": "bool", "M": "datetime", "m": "timespan"}


@dataclass
class Reply:
    status: int = 200
    body: object = b""  # bytes, or what is sent as JSON
    delay: float = 0
    drop: bool = False  # close the connection halfway through the body
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    path: str
    database: str
    code: str
    options: dict
    headers: dict


def table(columns, rows, kind="PrimaryResult"):
    """A version 2 frame. `columns` maps each name to its Kusto type."""
    described = [{"ColumnName": name, "ColumnType": kusto_type} for name, kusto_type in columns.items()]
    return {
        "FrameType": "DataTable",
        "TableId": 1,
        "TableKind": kind,
        "TableName": kind,
        "Columns": described,
        "Rows": rows,
    }


def frames(*tables, **completion):
    """A whole version 2 response."""
    header = {"FrameType": "DataSetHeader", "IsProgressive": False, "Version": "v2.0"}
    return [header, *tables, {"FrameType": "DataSetCompletion", "HasErrors": False, "Cancelled": False} | completion]


def error(message, code="General_BadRequest"):
    return {"error": {"code": code, "message": "Request is invalid and cannot be executed.", "@message": message}}


def wire_value(value):
    if isinstance(value, list | dict):
        return value
    if pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, pd.Timedelta):
        days, hours, minutes, seconds, milli, micro, _ = abs(value).components
        sign = "-" * (value < pd.Timedelta(0))
        return f"{sign}{f'{days}.' if days else ''}{hours:02}:{minutes:02}:{seconds:02}.{milli:03}{micro:03}0"
    return value.item() if hasattr(value, "item") else value


def wire_table(frame):
    def kusto_type(column):
        return TYPES.get(column.dtype.kind) or ("string" if all(isinstance(v, str) for v in column) else "dynamic")

    rows = [[wire_value(value) for value in row] for row in frame.itertuples(index=False)]
    return table({name: kusto_type(column) for name, column in frame.items()}, rows)


class KustoServer:
    def __init__(self, data=None, delay=0.0, token=None):
        """`delay` is added to every query. With a `token`, a request without it is refused."""
        self.delay, self.token = delay, token
        self.script, self.received = deque(), []
        self.before_answer = lambda received: None
        self.closing = threading.Event()
        self._engines = data and Engines(Settings(data=data, kb=data, taught=data, journal=data), {})
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def reply_to(self, received):
        self.received.append(received)
        if self.token and received.headers.get("authorization") != f"Bearer {self.token}":
            return Reply(401)
        if received.code.startswith(".cancel query"):
            return Reply(body={"Tables": [table({"Cancelled": "bool"}, [[True]])]})
        self.before_answer(received)
        self.closing.wait(self.delay)
        return self.script.popleft() if self.script else self._from_data(received)

    def _from_data(self, received):
        if not self._engines:
            return Reply(400, error("This server has no data and nothing scripted."))
        if received.code == ".show database schema":
            rows = [[name, column] for name, columns in self._engines.schema(None).items() for column in columns]
            return Reply(body={"Tables": [table({"TableName": "string", "ColumnName": "string"}, rows)]})
        now = datetime.fromisoformat(received.options.get("query_now") or datetime.now(UTC).isoformat())
        result = self._engines.run(Request("kusto", received.code, True, now))
        if result.state == "failed":
            return Reply(400, error(result.error))
        tables = [wire_table(frame) for frame in result.tables]
        if received.path.endswith("mgmt"):
            return Reply(body={"Tables": tables})
        chart = [[1, "Visualization", json.dumps({"Visualization": result.render or None})]]
        properties = table({"TableId": "int", "Key": "string", "Value": "dynamic"}, chart, "QueryProperties")
        cut = {"HasErrors": True, "OneApiErrors": [error(result.error)]} if result.state == "partial" else {}
        return Reply(body=frames(properties, *tables, **cut))


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """A client that gave up is what several tests are about."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(Reply(404))  # the client asks for the cloud's metadata, and falls back to its defaults

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        options = json.loads(sent.get("properties", "{}")).get("Options", {})
        headers = {name.lower(): value for name, value in self.headers.items()}
        self._send(self.server.owner.reply_to(Received(self.path, sent["db"], sent["csl"], options, headers)))

    def _send(self, reply):
        self.server.owner.closing.wait(reply.delay)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.drop else body)
        self.close_connection = reply.drop

    def log_message(self, *_):
        pass
