"""An OpenAI-compatible server on loopback, whose replies each test scripts."""

import json
import re
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from metar.models.probe import PROMPT as PROBE


@dataclass
class Raw:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


def completion(text, finish_reason="stop", **usage):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return Raw(
        200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 20} | usage}
    )


def play_along(model, prompt):
    """Riddles that spell their answer backwards. `strong` reads them, and `weak` cannot."""
    if model == "writer" and "The answers:" in prompt:
        hidden = unmask(prompt)
        guesses = re.findall(r'solver_id="(\d+)"><answer>([^<]*)</answer></solver>', prompt)
        return "".join(block(number, guess, guess == hidden) for number, guess in guesses)
    if model == "writer":
        return f"<riddle>I am ~{re.search('The answer: (.*)', prompt)[1][::-1]}~</riddle>"
    if "Answer: <letter>" in prompt:
        return "Answer: A" if model == "strong" else "Answer: B"
    return f"<answer>{unmask(prompt) if model == 'strong' else 'no idea'}</answer>"


def unmask(prompt):
    return re.search("~(.*?)~", prompt)[1][::-1]


def block(number, guess, accepted):
    return (
        f'<solver solver_id="{number}"><answer>{guess}</answer><analysis>why {guess}</analysis>'
        f"<correctness>{str(accepted).lower()}</correctness></solver>"
    )


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if body["messages"][-1]["content"] == PROBE[0].content:
            server.probes.append(body["model"])
            return self.send(server.probe_script(body["model"]))
        with server.lock:
            server.requests.append(body)
            server.authorizations.add(self.headers["Authorization"])
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            reply = server.script(body["model"], body["messages"][-1]["content"])
        finally:
            with server.lock:
                server.in_flight -= 1
        return self.send(reply)

    def do_GET(self):
        self.send(Raw(200, {"data": self.server.listed}))

    def send(self, reply):
        self.server.headers_seen.append(dict(self.headers))
        if reply is None:  # a lost connection
            return
        reply = completion(reply) if isinstance(reply, str) else reply
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


class ScriptedServer(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, port=0, handler=Handler):
        super().__init__(("127.0.0.1", port), handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.script, self.probe_script = play_along, lambda model: "ready"
        self.probes, self.listed, self.headers_seen = [], [], []
        self.requests, self.authorizations = [], set()
        self.lock, self.in_flight, self.most_in_flight = threading.Lock(), 0, 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # tests kill their clients
            super().handle_error(request, client_address)

    def prompts(self, model):
        return [body["messages"][-1]["content"] for body in self.requests if body["model"] == model]
