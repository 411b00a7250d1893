"""A Hugging Face hub on loopback, with a second server as its file store."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit

PAGE_SIZE = 4


def is_large(path):
    return path.endswith((".gguf", ".safetensors"))


def checksum(path, data):
    if is_large(path):
        return hashlib.sha256(data).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", headers=None, cut=None):
        self.send_response_only(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut])

    def do_HEAD(self):
        self.do_GET()

    def do_GET(self):
        hub = self.server.hub
        url = urlsplit(self.path)
        parts = [unquote(part) for part in url.path.split("/")[1:]]
        authorization = self.headers["Authorization"]
        for part, refusals in hub.refusals.items():
            if part in self.path and refusals:
                status, headers = refusals.pop(0)
                return self.reply(status, b"slow down", headers)
        if self.server is hub.store:
            hub.store_authorizations.append(authorization)
            return self.send_file(hub, parts[0], "/".join(parts[1:]), {})
        if hub.fixed_reply:
            return self.reply(*hub.fixed_reply)
        if hub.token and authorization != f"Bearer {hub.token}":
            return self.reply(401)
        in_api = parts[0] == "api"
        owner, repo, verb, revision, *rest = parts[2:] if in_api else parts
        commit = hub.revisions.get((f"{owner}/{repo}", revision))
        if not commit:
            return self.reply(404)
        if verb == "revision":
            about = {"id": f"{owner}/{repo}", "sha": commit, "pipeline_tag": hub.task}
            return self.reply(200, json.dumps(about).encode())
        if verb == "tree":
            return self.send_page(hub, commit, url)

        path = "/".join(rest)
        data = hub.commits[commit][path]
        headers = {"X-Repo-Commit": commit, "ETag": f'"{checksum(path, data)}"'}
        if not is_large(path):
            return self.send_file(hub, commit, path, headers)
        headers["X-Linked-Size"] = str(len(data))
        headers["Location"] = f"{hub.store_url}/{commit}/{quote(path)}"
        return self.reply(302, headers=headers)

    def send_page(self, hub, commit, url):
        entries = []
        for path, data in hub.commits[commit].items():
            entry = {"type": "file", "path": path, "size": len(data), "oid": checksum("", data)}
            if is_large(path):
                entry["lfs"] = {"oid": checksum(path, data), "size": len(data)}
            entries.append(entry | hub.listed_as.get(path, {}))
        start = int(parse_qs(url.query).get("cursor", ["0"])[0])
        end = start + PAGE_SIZE
        link = f'<{hub.url}{url.path}?recursive=true&cursor={end}>; rel="next"'
        headers = {"Link": link} if end < len(entries) else {}
        self.reply(200, json.dumps(entries[start:end]).encode(), headers)

    def send_file(self, hub, commit, path, headers):
        data = hub.served_as.get(path, hub.commits[commit][path])
        wanted = self.headers["Range"] if hub.knows_ranges else None
        start = int(wanted.removeprefix("bytes=").rstrip("-")) if wanted else 0
        if self.command == "GET":
            hub.downloads.append((path, start))
            hub.before_download()
        if wanted:
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        self.reply(206 if wanted else 200, data[start:], headers, hub.cut_after)


class MockHub:
    def __init__(self):
        self.revisions, self.commits = {}, {}
        self.downloads = []  # (path, first byte)
        self.store_authorizations = []
        self.task = "text-generation"

        # Ways to be awkward.
        self.token = None
        self.fixed_reply = None  # (status, body)
        self.refusals = {}  # by a part of the address: the next replies, as (status, headers)
        self.cut_after = None  # bytes of each file's reply
        self.knows_ranges = True
        self.listed_as, self.served_as = {}, {}  # by path
        self.before_download = lambda: None

        self.front, self.url = self.start()
        self.store, self.store_url = self.start()

    def start(self):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.hub = self
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        return server, f"http://127.0.0.1:{server.server_port}"

    def close(self):
        for server in (self.front, self.store):
            server.shutdown()
            server.server_close()

    def publish(self, repo, paths, revision="main"):
        """Commits files of 100 kB or so, each unlike any other, and returns them by path."""
        commit = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        files = {
            path: hashlib.shake_128(f"{commit}{path}".encode()).digest(99991) for path in paths
        }
        self.commits[commit] = files
        self.revisions[repo, revision] = self.revisions[repo, commit] = commit
        return files
