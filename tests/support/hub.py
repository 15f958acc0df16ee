"""A Hugging Face hub on loopback, whose models are those of `shapes`: headers with no weights."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.shapes import SHAPES, header

COMMIT = "c" * 40


def files_of(name):
    return {
        "config.json": json.dumps(SHAPES[name]).encode(),
        "tokenizer_config.json": b'{"chat_template": "{{ messages }}{{ enable_thinking }}"}',
        "model.safetensors": header(SHAPES[name]),
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if not (asked := re.match(r".*?/made-up/([^/?]+)/?(\w*)/?\w*/?([^?]*)", self.path)):
            self.send_error(404)
            return
        name, verb, file = asked.groups()
        files = files_of(name)
        if verb == "resolve":
            if self.command == "GET" and "range" not in self.headers:
                self.server.fetched.add(file)
            body = files.get(file)
        elif verb == "tree":
            rows = [
                {"type": "file", "path": f, "size": len(files[f]), "oid": COMMIT} for f in files
            ]
            body = json.dumps(rows).encode()
        else:
            siblings = [{"rfilename": file} for file in files]
            body = json.dumps({"id": name, "sha": COMMIT, "siblings": siblings}).encode()
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body or b"")))
        self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("X-Error-Code", "" if body else "EntryNotFound")
        self.end_headers()
        if body and self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def made_up_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.fetched, hub.address = set(), f"http://127.0.0.1:{hub.server_port}"
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield hub
        hub.shutdown()
