"""A server of OpenAI's chat API that follows a script, and then takes legal actions at random."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

KEY = "sk-stand-in-0123456789"


def completion(text, finish_reason="stop", **message):
    choice = {"message": {"content": text, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}, {}


def failure(status, message="No.", code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, {"retry-after-ms": 1, **headers}


def legal_in(text):
    return text.partition("Your legal actions:\n")[2].partition("\n\n")[0].splitlines()


class StandIn(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []
        """The next responses to questions about a game. A string is a reply's text."""
        self.requests = []
        """Those about a game."""
        self.on_probe = completion("OK")
        self._random = Random(1)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]

    def respond(self, request, authorization):
        if authorization != f"Bearer {KEY}":
            return failure(401, f"Incorrect API key provided: {authorization}")
        if not (legal := legal_in(request["messages"][0]["content"])):
            return self.on_probe
        self.requests.append(request)
        response = self.script.pop(0) if self.script else None
        response = response or f"It looks good.\nACTION: {self._random.choice(legal)}"
        return completion(response) if isinstance(response, str) else response


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        status, body, headers = self.server.respond(request, self.headers["authorization"])
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
