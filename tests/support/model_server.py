"""A scripted stand-in for an OpenAI-compatible or Azure OpenAI endpoint, on loopback."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        """The name of the template, when the request asks for structured output."""
        return self.body.get("response_format", {}).get("json_schema", {}).get("name", "")

    @property
    def schema(self):
        return json.loads(self.body["messages"][0]["content"].splitlines()[-1])

    @property
    def material(self):
        return self.body["messages"][-1]["content"]

    @property
    def control(self):
        return sum(map(int, re.findall(r"^- \w+ is down, with (\d+) errors$", self.material, re.M)))

    def label(self, words):
        """The letter or number under which the material lists the choice that has these words."""
        listed = re.split(r"^### (?:Choice|Guide|Source|Step) (\w+)", self.material, flags=re.M)
        return next(label for label, text in zip(listed[1::2], listed[2::2], strict=True) if words in text)


@dataclass
class Status:
    code: int
    headers: dict = field(default_factory=dict)


class Hang:
    """No reply until the server closes."""


class ModelServer:
    """`script` maps a template's name, or "*", to a reply, a list of replies in turn, or a function of the call.

    A reply is a Status, Hang, raw text, or a dict. A dict with no `control` gets the right one.
    """

    def __init__(self, script=None):
        self.script, self.calls = script or {}, []
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        self.address = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.address}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def prompts(self):
        return [call.prompt for call in self.calls]

    def reply_to(self, call):
        self.calls.append(call)
        reply = self.script.get(call.prompt, self.script.get("*", Status(500)))
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        if reply is Hang:
            self._closing.wait()
            return None
        reply = reply(call) if callable(reply) else reply
        if isinstance(reply, dict):
            return json.dumps(({"control": call.control} if call.control else {}) | reply)
        return reply


def _handler(server):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = server.reply_to(Call(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
            if isinstance(reply, Status):
                self.send(reply, {"error": {"message": "scripted"}})
            elif reply is not None:
                self.send(Status(200), _completion(body, reply))

        def send(self, status, document):
            content = json.dumps(document).encode()
            self.send_response(status.code)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(content)}.items():
                self.send_header(name, str(value))
            for name, value in status.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    return Handler


def _completion(request, text):
    asked, said = len(json.dumps(request["messages"])) // 4, len(text) // 4
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": request.get("model", ""),
        "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}],
        "usage": {"prompt_tokens": asked, "completion_tokens": said, "total_tokens": asked + said},
    }
