"""The Hub's real client, against a server that answers as the Hub does."""

import hashlib
import json
import threading
import warnings
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import huggingface_hub
import numpy as np
import pytest
from huggingface_hub import constants

import tok
from tests import helpers
from tests.models import write_tensors
from tok.analysis.check.embeddings import open_embeddings

COMMITS = {"main": "a" * 40, "refs/pr/1": "b" * 40, "v1": "c" * 40}


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    files = {"tokenizer.json": tiny.backend.data, "added_tokens.json": b'{"zorbl": 900}'}
    trees = {
        COMMITS["main"]: files | {"text/encoder/tokenizer.json": tiny.at_size(400).backend.data},
        COMMITS["refs/pr/1"]: {"text/encoder/tokenizer.json": tiny.at_size(500).backend.data},
    }
    # Requests whose method and path hold `failing` get `status`, the next `times` times.
    state = SimpleNamespace(failing="nothing", status=503, times=float("inf"), commits=dict(COMMITS))
    state.tagged = trees[COMMITS["v1"]] = {"tokenizer.json": tiny.backend.data}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path, status, headers, body = unquote(urlsplit(self.path).path), 200, {}, b""
            if state.failing in f"{path} {self.command}" and state.times:
                status, state.times = state.status, state.times - 1
            elif "/resolve/" in path:
                commit, name = path.partition("/resolve/")[2].split("/", 1)
                body = trees[commit := COMMITS.get(commit, commit)][name]
                headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest()}
            elif commit := state.commits.get(path.partition("/revision/")[2] or "main"):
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


@pytest.fixture
def go_offline(monkeypatch):
    return lambda: monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def test_a_snapshot_counts_only_when_whole(hub):
    for hub.failing, message in (("added_tokens", "did not arrive whole"), ("/", "answered 503")):
        with pytest.raises(tok.TokError, match=message):
            tok.load("some/model")
    for hub.failing in ("nothing", "/"):
        assert tok.load("some/model").encode("zorbl") == [900]


def test_another_programs_download_serves_offline_with_a_warning(hub):
    huggingface_hub.hf_hub_download("some/model", "tokenizer.json")
    hub.failing = "/"
    with pytest.warns(tok.TokWarning, match="may lack side files"):
        assert tok.load("some/model").vocab_size == 900


def test_a_subfolder_a_file_a_revision_and_a_cut(hub):
    sizes = {"": 901, "/tokenizer.json": 900, "/text/encoder": 400, "/text/encoder:refs/pr/1": 500}
    sizes |= {"/text/encoder:refs/pr/1@450": 450}
    for hub.failing in ("nothing", "/"):
        assert {rest: tok.load(f"some/model{rest}").vocab_size for rest in sizes} == sizes


@pytest.mark.parametrize("names", [("default", "tool_use", "rag"), ("rag",)])
def test_every_chat_template_is_fetched(hub, names):
    for name in names:
        file = "chat_template.jinja" if name == "default" else f"additional_chat_templates/{name}.jinja"
        hub.tagged[file] = name.encode()
    assert tok.load("some/model:v1").config.templates == {name: name for name in names}


def test_a_wrong_subfolder_or_revision_says_so(hub):
    with pytest.raises(tok.TokError, match="Try some/model/text/encoder"):
        tok.load("some/model:refs/pr/1")
    with pytest.raises(tok.TokError, match="names a revision that its repository lacks"):
        tok.load("some/model:v9")


@pytest.mark.parametrize("status", [429, 500, 503])
@pytest.mark.parametrize("request_", ["/api/", "tokenizer.json HEAD", "tokenizer.json GET"])
def test_a_busy_hub_is_asked_again(hub, request_, status):
    hub.failing, hub.status, hub.times = request_, status, 2
    assert tok.load("some/model").encode("zorbl") == [900]
    assert hub.times == 0


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ("/api/", 429, "429: too many requests"),
        ("/api/", 503, "503: it is down"),
        ("tokenizer.json HEAD", 429, "429: too many requests"),
        ("tokenizer.json GET", 503, "it answered 503"),
    ],
)
def test_a_hub_that_stays_busy_is_named_as_the_cause(hub, request_, status, cause):
    hub.failing, hub.status = request_, status
    with pytest.raises(tok.TokError, match=cause):
        tok.load("some/model")


def test_a_deleted_tag_opens_from_its_download_and_says_so(hub):
    tok.load("some/model:v1")
    del hub.commits["v1"]
    with pytest.warns(tok.TokWarning, match="a revision that its repository lacks.*earlier download"):
        assert tok.load("some/model:v1").vocab_size == 900


@pytest.mark.parametrize("folder", ["", "/text"])
def test_offline_a_cached_repository_needs_no_tokenizer_json(hub, folder, go_offline):
    files = {"vocab.txt": b"[UNK]\nGood\ngood", "tokenizer_config.json": b'{"do_lower_case": true}'}
    hub.tagged.clear()
    hub.tagged |= {f"{folder}/{name}".lstrip("/"): data for name, data in files.items()}
    for name in hub.tagged:
        huggingface_hub.hf_hub_download("some/model", name, revision="v1")
    go_offline()
    with warnings.catch_warnings():
        warnings.simplefilter("error", tok.TokWarning)
        assert tok.load(f"some/model{folder}:v1").encode("Good") == [2]
    with pytest.raises(tok.TokError, match="Unset HF_HUB_OFFLINE"):
        tok.load("some/model")


def test_offline_a_models_weights_come_from_the_cache(hub, go_offline, tmp_path):
    hub.tagged["model.safetensors"] = write_tensors(tmp_path / "weights", {"wte.weight": np.eye(3)}).read_bytes()
    open_embeddings("some/model:v1", lambda rows: True)
    go_offline()
    assert open_embeddings("some/model:v1", lambda rows: True).stored.tolist() == np.eye(3).tolist()


@pytest.mark.parametrize("name", ["tiktoken.model", "qwen.tiktoken"])
def test_a_rank_file_opens_with_its_added_tokens(hub, name, tmp_path):
    helpers.write_ranks(tmp_path / name, b"ab")
    settings = {"added_tokens_decoder": {"257": {"content": "[EOS]", "special": True}}, "eos_token": "[EOS]"}
    hub.tagged.clear()
    hub.tagged |= {name: (tmp_path / name).read_bytes(), "tokenizer_config.json": json.dumps(settings).encode()}
    assert tok.load("some/model:v1", pattern="gpt2").encode("ab", eos=True) == [256, 257]
    with pytest.raises(tok.TokError, match="does not say how to split"):
        tok.load("some/model:v1")


@pytest.mark.parametrize(
    ("name", "status", "is_skipped"),
    [("some/model", 503, True), ("some/model", 429, True), ("phi-4", 403, True)]
    + [("some/mistyped", status, False) for status in (401, 403, 404)],
)
def test_the_tests_skip_a_tokenizer_that_is_out_of_reach_and_not_a_wrong_name(hub, name, status, is_skipped):
    hub.failing, hub.status = "/", status
    with pytest.raises(tok.TokError) as refusal:
        tok.load(name)
    assert helpers.is_out_of_reach(name, str(refusal.value)) == is_skipped
