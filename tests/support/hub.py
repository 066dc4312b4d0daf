"""A stand-in for the Hugging Face Hub, with the routes that uploading and loading use."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote, urlsplit

TOKEN, STORAGE_TOKEN = "hf_stand_in", "xet_stand_in"
_LARGE = (".safetensors", ".onnx", ".parquet", ".png")


@dataclass
class Repository:
    private: bool
    files: dict = field(default_factory=dict)

    @property
    def commit(self):
        return hashlib.sha1(b"".join(self.files.values())).hexdigest()


class Hub:
    def __init__(self):
        self.repositories, self.blobs = {}, {}
        # The status with which creating a repository fails, if it does.
        self.refusal = None
        # What is wrong with every card, if anything.
        self.card_fault = None
        # A proxy answers with a page of HTML from the first request whose path has this in it.
        self.breaks_at, self.is_broken = None, False
        # What Xet's storage was sent, by path, and the tokens that came with it.
        self.stored, self.storage_tokens, self.storage_refusal = {}, set(), None
        # The path of every GET and HEAD.
        self.requests = []
        self.handler = type("Handler", (_Handler,), {"hub": self})


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    @property
    def address(self):
        return f"http://{self.headers['Host']}"

    def body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        return b"".join(chunks)

    def repository(self):
        """The repository in the path, its id, and the rest of the path."""
        path = unquote(urlsplit(self.path).path)
        kind, name, rest = re.fullmatch(r"(?:/api)?(?:/(model|dataset|space)s)?/([^/]+/[^/.]+)(.*)", path).groups()
        return self.hub.repositories.get((kind or "model", name)), name, rest

    def do_PUT(self):
        self.hub.blobs[self.path.rpartition("/")[2]] = self.body()
        self.reply({})

    def is_down(self):
        self.hub.is_broken |= bool(self.hub.breaks_at) and self.hub.breaks_at in self.path
        if self.hub.is_broken:
            self.reply(b"<html><body><h1>502 Bad Gateway</h1></body></html>", 502, Content_Type="text/html")
        return self.hub.is_broken

    def store(self, body):
        """Xet's storage. It keeps what it gets, but cannot put a file together from that."""
        if self.hub.storage_refusal or not re.match("/v1/(xorbs|shards)", self.path):
            return self.reply({}, self.hub.storage_refusal or 404)
        self.hub.stored[self.path] = body
        self.hub.storage_tokens.add(self.headers["Authorization"])
        return self.reply({"was_inserted": True, "result": 1})

    def do_POST(self):
        body = self.body()
        if self.is_down():
            return None
        if re.match(r"/v\d/", self.path):
            return self.store(body)
        if self.path == "/api/validate-yaml":
            fault = self.hub.card_fault
            return self.reply({"errors": [{"message": fault}]}, 400) if fault else self.reply({})
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.reply({"error": "Invalid credentials"}, 401)
        if self.path == "/api/repos/create":
            return self.create(json.loads(body))
        repository, name, rest = self.repository()
        if rest.startswith("/preupload"):
            paths = [file["path"] for file in json.loads(body)["files"]]
            modes = {path: "lfs" if path.endswith(_LARGE) else "regular" for path in paths}
            return self.reply({"files": [{"path": p, "uploadMode": modes[p], "shouldIgnore": False} for p in paths]})
        if rest.endswith("/objects/batch"):
            blobs = json.loads(body)["objects"]
            return self.reply(
                {"objects": [b | {"actions": {"upload": {"href": f"{self.address}/{b['oid']}"}}} for b in blobs]}
            )
        for line in map(json.loads, body.splitlines()):
            file = line["value"]
            if line["key"] == "file":
                repository.files[file["path"]] = base64.b64decode(file["content"])
            elif line["key"] == "lfsFile":
                # Of a file that went through Xet, only the checksum is known.
                repository.files[file["path"]] = self.hub.blobs.get(file["oid"], file["oid"].encode())
            elif line["key"] == "deletedFile":
                del repository.files[file["path"]]
        return self.reply(
            {"commitOid": repository.commit, "commitUrl": f"{self.address}/{name}/commit/{repository.commit}"}
        )

    def create(self, asked):
        kind, name = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
        if self.hub.refusal:
            return self.reply({"error": "Refused"}, self.hub.refusal)
        self.hub.repositories.setdefault((kind, name), Repository(asked.get("visibility") == "private"))
        return self.reply({"url": f"{self.address}/{'' if kind == 'model' else kind + 's/'}{name}"})

    def do_GET(self):
        self.hub.requests.append(self.path)
        if self.is_down():
            return None
        if re.match(r"/v\d/", self.path):
            return self.reply({}, 404)
        if "/xet-write-token/" in self.path:
            return self.reply({"casUrl": self.address, "accessToken": STORAGE_TOKEN, "exp": 2**32})
        repository, name, rest = self.repository()
        if repository is None:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        files, commit, (route, _, path) = repository.files, repository.commit, [*rest[1:].split("/", 2), "", ""][:3]
        if route in ("", "revision"):
            siblings = [{"rfilename": name} for name in files]
            return self.reply({"id": name, "sha": commit, "private": repository.private, "siblings": siblings})
        if route == "resolve" and path in files:
            return self.reply(files[path], ETag=hashlib.sha1(files[path]).hexdigest(), X_Repo_Commit=commit)
        under = [name for name in files if name.startswith(path and path + "/")]
        if route == "tree" and (under or not path):
            folders = {name[: slash.start()] for name in under for slash in re.finditer("/", name)}
            entries = [{"type": "directory", "path": name, "oid": commit} for name in folders if len(name) > len(path)]
            entries += [{"type": "file", "path": name, "size": len(files[name]), "oid": commit} for name in under]
            is_deep = "recursive=true" in self.path.lower()
            return self.reply([entry for entry in entries if is_deep or entry["path"].rpartition("/")[0] == path])
        return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)

    do_HEAD = do_GET
