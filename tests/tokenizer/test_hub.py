"""The Hub's real client, against a server that answers as the Hub does."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import huggingface_hub
import pytest
from huggingface_hub import constants

import tok

COMMITS = {"main": "a" * 40, "refs/pr/1": "b" * 40}


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    files = {"tokenizer.json": tiny.family.data, "added_tokens.json": b'{"zorbl": 900}'}
    trees = {
        COMMITS["main"]: files | {"text/encoder/tokenizer.json": tiny.at_size(400).family.data},
        COMMITS["refs/pr/1"]: {"text/encoder/tokenizer.json": tiny.at_size(500).family.data},
    }
    state = SimpleNamespace(failing="nothing")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, status, headers, body = unquote(urlsplit(self.path).path), 200, {}, b""
            if state.failing in path:
                status = 503
            elif "/resolve/" in path:
                commit, name = path.partition("/resolve/")[2].split("/", 1)
                body = trees[commit][name]
                headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest()}
            elif commit := COMMITS.get(path.partition("/revision/")[2] or "main"):
                siblings = [{"rfilename": name, "size": len(data)} for name, data in trees[commit].items()]
                body = json.dumps({"id": "some/model", "sha": commit, "siblings": siblings}).encode()
            else:
                status, headers = 404, {"X-Error-Code": "RevisionNotFound"}
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        api = huggingface_hub.HfApi(f"http://127.0.0.1:{server.server_port}", token=False)
        monkeypatch.setattr(huggingface_hub, "model_info", api.model_info)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", api.hf_hub_download)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "client"))
        monkeypatch.setattr("time.sleep", lambda _: None)  # the client waits between tries
        monkeypatch.setenv("TOK_CACHE", str(tmp_path / "cache"))
        yield state
        server.shutdown()


def test_a_snapshot_counts_only_when_whole(hub):
    for hub.failing, message in (("added_tokens", "did not arrive whole"), ("/", "answered 503")):
        with pytest.raises(tok.TokError, match=message):
            tok.load("some/model")
    for hub.failing in ("nothing", "/"):
        assert tok.load("some/model").encode("zorbl") == [900]


def test_a_subfolder_a_file_a_revision_and_a_cut(hub):
    sizes = {"": 901, "/tokenizer.json": 900, "/text/encoder": 400, "/text/encoder:refs/pr/1": 500}
    sizes |= {"/text/encoder:refs/pr/1@450": 450}
    for hub.failing in ("nothing", "/"):
        assert {rest: tok.load(f"some/model{rest}").vocab_size for rest in sizes} == sizes


def test_a_wrong_subfolder_or_revision_says_so(hub):
    with pytest.raises(tok.TokError, match="Try some/model/text/encoder"):
        tok.load("some/model:refs/pr/1")
    with pytest.raises(tok.TokError, match="names a revision that its repository lacks"):
        tok.load("some/model:v9")
