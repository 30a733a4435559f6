"""Enough of the Hugging Face Hub's HTTP API to download from, on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlparse

COMMIT = "a" * 40


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.downloads = []
        self.requests = 0
        self.stall = None  # the name of a file to stop half-way through
        self.stalled, self.release = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add_folder(self, repo, folder):
        self.repos[repo] = {file.name: file.read_bytes() for file in folder.iterdir()}

    def handle_error(self, *_):
        pass


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlparse(self.path).path
        hub.requests += 1
        repo, _, name = path.removeprefix("/api/models").strip("/").partition(f"/resolve/{COMMIT}/")
        if repo not in hub.repos:
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()
            return
        listing = {"id": repo, "sha": COMMIT, "siblings": [{"rfilename": it} for it in hub.repos[repo]]}
        body = hub.repos[repo][name] if name else json.dumps(listing).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            hub.downloads += [name] * bool(name)
            if name == hub.stall:
                self.wfile.write(body[: len(body) // 2])
                hub.stalled.set()
                hub.release.wait(30)
            else:
                self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
