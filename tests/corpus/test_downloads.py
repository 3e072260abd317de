"""Against a server on this machine that misbehaves as real ones do."""

import gzip
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import tok
from tests import saving
from tests.helpers import DOCUMENTS, read
from tok.corpus.plan import make_plan

LINES = saving.jsonl(DOCUMENTS)
HALF = saving.jsonl(DOCUMENTS[:100])  # ends with a line, so only the transport can tell that it is cut


@dataclass
class Site:
    url: str = ""
    body: bytes = LINES
    sent: int | None = None  # bytes, before the connection closes
    framing: str = "length"
    headers: dict = field(default_factory=dict)
    ranges: bool = False
    head: bool = True
    refusals: list = field(default_factory=list)  # statuses of the next GETs; None hangs up
    refusal_headers: dict = field(default_factory=dict)
    head_refusal: int = 403
    seen: list = field(default_factory=list)

    def set(self, **settings):
        vars(self).update(settings)


@pytest.fixture
def site():
    site = Site()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def start(self, status, headers):
            self.send_response(status)
            for name, value in {"Connection": "close", **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()

        def do_HEAD(self):
            self.start(200 if site.head else site.head_refusal, {"Content-Length": len(site.body), **site.headers})

        def do_GET(self):
            site.seen.append((self.path, self.headers["Authorization"]))
            if site.refusals:
                if (status := site.refusals.pop()) is None:
                    self.close_connection = True
                    return None
                return self.start(status, {"Content-Length": 0, **site.refusal_headers})
            body, status, headers = site.body, 200, dict(site.headers)
            if site.ranges and self.headers["Range"]:
                first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
                headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
                body, status = body[first : last + 1], 206
            framings = {"length": {"Content-Length": len(body)}, "chunks": {"Transfer-Encoding": "chunked"}, "none": {}}
            self.start(status, headers | framings[site.framing])
            body = body[: site.sent]
            if site.framing == "chunks":
                body = b"%x\r\n%b\r\n" % (len(body), body) + (b"" if site.sent else b"0\r\n\r\n")
            return self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # a client may hang up once it has the headers
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site.url = f"http://127.0.0.1:{server.server_port}"
        yield site
        server.shutdown()


@pytest.mark.parametrize(("framing", "head"), [("length", False), ("chunks", False), ("none", True)])
def test_a_download_that_breaks_off(site, framing, head):
    site.set(framing=framing, head=head)
    assert read(f"{site.url}/a.jsonl") == DOCUMENTS
    site.sent = len(HALF)
    with pytest.raises(tok.TokError, match=r"a\.jsonl.*connection"):
        read(f"{site.url}/a.jsonl", on_error="skip")


@pytest.mark.parametrize(("encoding", "window_bits"), [("gzip", 31), ("deflate", 15)])
def test_an_encoded_download_that_breaks_off(site, encoding, window_bits):
    compressor = zlib.compressobj(wbits=window_bits)
    first = compressor.compress(HALF) + compressor.flush(zlib.Z_FULL_FLUSH)
    body = first + compressor.compress(LINES[len(HALF) :]) + compressor.flush()
    site.set(body=body, framing="none", headers={"Content-Encoding": encoding})
    assert read(f"{site.url}/a.jsonl") == DOCUMENTS
    site.sent = len(first)
    with pytest.raises(tok.TokError, match=r"a\.jsonl.*connection"):
        read(f"{site.url}/a.jsonl", on_error="skip")


def test_a_note_says_where_a_cut_could_not_be_known(site):
    site.set(framing="none", head=False)
    assert "no stated length" in make_plan(tok.Corpus(f"{site.url}/a.jsonl")).skipped.lines()[0]
    site.framing = "chunks"
    assert not make_plan(tok.Corpus(f"{site.url}/a.jsonl")).skipped.notes


@pytest.mark.parametrize(("layers", "headers"), [(1, {}), *((n, {"Content-Encoding": "gzip"}) for n in (1, 2))])
def test_a_gz_file_is_unpacked_as_often_as_it_was_packed(site, layers, headers):
    for _ in range(layers):
        site.set(body=gzip.compress(site.body), headers=headers)
    assert read(f"{site.url}/a.json.gz?download=1") == DOCUMENTS


def test_a_signed_url_is_sent_as_typed_and_is_not_stored(site, tmp_path, home):
    target = "/a%2Fb%7e/c.jsonl?X-Amz-Credential=me%2f2026%3A&X-Amz-Signature=SECRET%2B%3D"
    site.set(head=False, body=LINES + b'{"text": ""}\n', headers={"ETag": '"1"'})
    corpus = tok.Corpus(site.url.replace("//", "//user:SECRET@") + target)
    tok.export(corpus, tok.train(corpus, 300), tmp_path)
    assert set(site.seen) == {(target, "Basic dXNlcjpTRUNSRVQ=")}
    assert "SECRET" not in repr(vars(tok.compare(corpus, "bytes")))
    files = [path for folder in (tmp_path, home) for path in folder.rglob("*") if path.is_file()]
    assert len(files) > 3
    assert not [path for path in files if b"SECRET" in path.read_bytes()]
    site.refusals = [404]
    with pytest.raises(tok.TokError, match=r"c\.jsonl\?…: .*404"):
        read(corpus.locations[0])


def test_a_plain_query_is_kept_and_a_space_is_quoted(site):
    url = f"{site.url}/ż b.jsonl?download=true"
    assert make_plan(tok.Corpus(url)).record()["sources"] == [url]
    assert read(url) == DOCUMENTS
    assert site.seen == [("/%C5%BC%20b.jsonl?download=true", None)]


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize("head", [True, False])
@pytest.mark.parametrize("status", [408, 429, 500, 502, 503, 504, None])
def test_a_server_that_fails_for_a_while_is_asked_again(site, waits, status, head, name):
    site.set(body=saving.FORMATS[name](DOCUMENTS), ranges=True, refusals=[status] * 3, head=head, head_refusal=500)
    assert read(f"{site.url}/{name}") == DOCUMENTS
    assert waits == [2, 4]


@pytest.mark.parametrize("head", [True, False])
@pytest.mark.parametrize(
    ("status", "cause", "requests"), [(500, "500 Internal Server Error, after 6 tries", 6), (404, "404 Not Found", 1)]
)
def test_a_lasting_failure_is_given_its_true_cause(site, waits, status, cause, requests, head):
    site.set(refusals=[status] * 20, head=head)
    with pytest.raises(tok.TokError) as failure:
        read(f"{site.url}/a.jsonl?sig=SECRET", on_error="skip")
    assert str(failure.value).endswith(f"/a.jsonl?…: the server answered {cause}.")
    assert len(site.seen) == requests


@pytest.mark.parametrize(("asked", "expected"), [(7, [7, 7]), (86400, [300, 300]), ("soon", [2])])
def test_the_server_says_how_long_to_wait(site, waits, asked, expected):
    site.set(refusals=[429, 503], refusal_headers={"retry-after": asked})
    assert read(f"{site.url}/a.jsonl") == DOCUMENTS
    assert waits == expected


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.zip", "a.tar"])
def test_formats_that_seek(site, name, ranges, small_parts):
    members = {"a.jsonl": LINES, ".padding": bytes(6_000_000) if name == "a.tar" else b""}
    bodies = {"a.zip": saving.zipped(members), "a.tar": saving.tarred(members)}
    site.set(body=bodies.get(name) or saving.FORMATS[name](DOCUMENTS), ranges=ranges)
    assert read(f"{site.url}/{name}") == DOCUMENTS
    assert ranges or len(site.seen) <= 3
    site.sent = 20
    with pytest.raises(tok.TokError, match="connection"):
        read(f"{site.url}/{name}", on_error="skip")


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_file_that_changes_on_the_server(site, name):
    site.set(body=saving.FORMATS[name](["one"]), ranges=True, headers={"ETag": '"1"'})
    plan = make_plan(tok.Corpus(f"{site.url}/{name}"))
    site.set(body=saving.FORMATS[name](["two"]), headers={"ETag": '"2"'})
    with pytest.raises(tok.TokError, match="changed"):
        list(plan.documents())
