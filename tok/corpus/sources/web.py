"""Downloads over HTTP, whole or not at all.

urllib sends a URL as it was typed and hands over the body as it came. aiohttp, which fsspec uses, re-quotes a signed
URL and takes a compressed body that breaks off for a whole one. urllib3 respells a URL's escapes too, so it only
decides when to ask again and how long to wait.
"""

import base64
import io
import netrc
import os
import shutil
import string
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPResponse, responses
from typing import IO, Any, NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import SplitResult, quote, unquote, urlsplit
from urllib.request import HTTPCookieProcessor, Request, build_opener

import urllib3

from tok.base.errors import TokError
from tok.base.files import RawReader
from tok.base.redaction import HIDDEN_QUERY, shown
from tok.corpus.sources.decompression import DECOMPRESSORS
from tok.corpus.sources.streams import GZIP_MAGIC, Expansion, ServerRefusal, changed_file_error, metered

_SILENT_SECONDS = 120
# Half a minute in all, unless the server says how long to wait.
_RETRIES = urllib3.Retry(5, status_forcelist=(408, 429, 500, 502, 503, 504), backoff_factor=1, retry_after_max=300)
_RANGE_BYTES = 4_000_000


class Resource(NamedTuple):
    url: str
    size: int | None
    stamp: str | None
    marks_its_end: bool = True  # otherwise a closed connection is all there is to go by


def look_up(url: str) -> Resource:
    """Ask a server for a file's size and version."""
    if url.endswith(HIDDEN_QUERY):
        raise TokError("its query was not stored, since it may be a secret. Run this again with the whole URL.")
    # Some servers fail at HEAD, and a URL that is signed for GET refuses it. Then GET finds the true cause.
    with suppress(HTTPError, ConnectionResetError), _send(url, "HEAD", {"Accept-Encoding": "identity"}) as response:
        if size := _size(response):
            return Resource(url, size, _stamp(response))
    with _request(url) as response:
        marks_its_end = response.length is not None or response.chunked or bool(_encoding(response))
        return Resource(url, _size(response), _stamp(response), marks_its_end)


def serves_ranges(url: str) -> bool:
    with _request(url, span="0-0") as response:
        return _is_range(response)


@contextmanager
def download(resource: Resource, compression: str | None) -> Iterator[IO[bytes]]:
    """Open the file's bytes, still under the compression that its name states."""
    # Some stores unpack a .gz for a client that does not accept gzip.
    with _request(resource.url, accept="gzip" if compression == "gzip" else "identity") as response:
        _check_unchanged(resource, response)
        encoding = _encoding(response)
        body: Any = io.BufferedReader(_CheckedBody(response, None if encoding else resource.size), 1 << 16)
        if encoding is None or (encoding == compression and not _is_gzipped_twice(body.peek())):
            yield body
        elif encoding in DECOMPRESSORS:
            expansion = Expansion(shown(resource.url), None)
            yield expansion.decompressed(metered(body, expansion.count_stored), encoding)
        else:
            raise TokError(f"{shown(resource.url)} is sent as {encoding}, which Tok cannot unpack. Download it first.")


@contextmanager
def random_access(resource: Resource) -> Iterator[IO[bytes]]:
    """Open a file that can seek: through range requests if the server has them, and otherwise as a local copy."""
    if resource.size and serves_ranges(resource.url):
        yield io.BufferedReader(_RangeReader(resource, resource.size), _RANGE_BYTES)
        return
    with tempfile.TemporaryFile() as copy:
        with download(resource, None) as body:
            shutil.copyfileobj(body, copy)
        copy.seek(0)
        yield copy


class _CheckedBody(RawReader):
    """A body that must have its stated length. http.client notices a missing last chunk, but not a short body."""

    def __init__(self, response: HTTPResponse, size: int | None) -> None:
        self._response = response
        self._size = response.length or size
        self._read = 0

    def readinto(self, buffer: Any) -> int:
        size = self._response.readinto(buffer)
        self._read += size
        if not size and self._size not in (None, self._read):
            raise ConnectionError(f"{self._read:,} bytes arrived, of {self._size:,}")
        return size


class _RangeReader(RawReader):
    def __init__(self, resource: Resource, size: int) -> None:
        self._resource, self._size, self._at = resource, size, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._at, os.SEEK_END: self._size}[whence]
        at = origin + offset
        if at < 0:
            raise OSError("a position before the start of the file")
        self._at = at
        return at

    def readinto(self, buffer: Any) -> int:
        if (size := min(len(buffer), self._size - self._at)) <= 0:
            return 0
        with _request(self._resource.url, span=f"{self._at}-{self._at + size - 1}") as response:
            _check_unchanged(self._resource, response)
            if not (_is_range(response) and response.headers["Content-Range"].startswith(f"bytes {self._at}-")):
                raise ConnectionError("the server sent another range than was asked for")
            data = _CheckedBody(response, size).readall()
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


def _request(url: str, *, span: str = "", accept: str = "identity") -> HTTPResponse:
    """Send a GET, and send it again while the server is busy, fails or hangs up."""
    headers = {"Accept-Encoding": accept} | ({"Range": f"bytes={span}"} if span else {})
    retries = _RETRIES
    while True:
        try:
            return _send(url, "GET", headers)
        except HTTPError as error:
            error.close()
            answer = urllib3.HTTPResponse(status=error.code, headers=dict(error.headers))
            if not (retries.total and retries.is_retry("GET", error.code)):
                tries = f", after {len(retries.history) + 1} tries" if retries.history else ""
                raise ServerRefusal(
                    f"the server answered {error.code} {responses.get(error.code, 'Error')}{tries}."
                ) from None
        except (ConnectionResetError, URLError) as error:
            if not (retries.total and isinstance(getattr(error, "reason", error), ConnectionResetError)):
                raise
            answer = urllib3.HTTPResponse()
        retries = retries.increment("GET", response=answer)
        try:
            retries.sleep(answer)
        except urllib3.exceptions.InvalidHeader:
            retries.sleep()


def _send(url: str, method: str, headers: dict[str, str]) -> HTTPResponse:
    address = urlsplit(url)
    path, query = (quote(os.fsencode(text), string.punctuation) for text in (address.path, address.query))
    target = address._replace(netloc=address.netloc.rpartition("@")[2], path=path, query=query).geturl()
    request = Request(target, headers={"User-Agent": "tok", **headers}, method=method)
    if login := _login(address):
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
    return build_opener(HTTPCookieProcessor).open(request, timeout=_SILENT_SECONDS)


def _login(address: SplitResult) -> str | None:
    if address.username is not None:
        return unquote(f"{address.username}:{address.password or ''}")
    with suppress(OSError, netrc.NetrcParseError):
        if entry := netrc.netrc(os.environ.get("NETRC")).authenticators(address.hostname or ""):
            return f"{entry[0]}:{entry[2]}"
    return None


def _encoding(response: HTTPResponse) -> str | None:
    """Return the body's compression, if any. Stores also pass on values such as `utf-8` in this header."""
    name = response.headers.get("Content-Encoding", "").lower().removeprefix("x-")
    return name if name in (*DECOMPRESSORS, "br", "compress") else None


def _is_gzipped_twice(head: bytes) -> bool:
    """Whether a gzip stream holds another. A .gz under `Content-Encoding: gzip` is usually compressed only once."""
    return head.startswith(GZIP_MAGIC) and zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(head, 2) == GZIP_MAGIC


def _is_range(response: HTTPResponse) -> bool:
    return response.status == 206 and "Content-Range" in response.headers and not _encoding(response)


def _size(response: HTTPResponse) -> int | None:
    size = response.headers.get("Content-Range" if response.status == 206 else "Content-Length", "").rpartition("/")[2]
    return int(size) if size.isdecimal() and not _encoding(response) else None


def _stamp(response: HTTPResponse) -> str | None:
    return response.headers.get("ETag") or response.headers.get("Last-Modified")


def _check_unchanged(resource: Resource, response: HTTPResponse) -> None:
    stamp = response.headers.get("Last-Modified" if (resource.stamp or "").endswith("GMT") else "ETag")
    for before, now in ((resource.size, _size(response)), (_version(resource.stamp), _version(stamp))):
        if before is not None and now is not None and before != now:
            raise changed_file_error(shown(resource.url))


def _version(stamp: str | None) -> str | None:
    """Return an ETag without what nginx and Apache add to it when they compress."""
    return stamp and stamp.removeprefix("W/").strip('"').removesuffix("-gzip")
