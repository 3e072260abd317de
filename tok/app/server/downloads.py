"""Streams downloads in constant memory, where `st.download_button` would hold the whole file."""

import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from tok.app.logic.field_names import in_app_words
from tok.base.errors import TokError
from tok.base.files import Collector


def _download(request: Request) -> Response:
    from tok.app.logic.saved import downloadable

    name = request.path_params["name"]
    try:
        files = downloadable(request.path_params["kind"], name)
    except TokError as error:
        return PlainTextResponse(in_app_words(error.message), 404)
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}.zip",
        "Content-Encoding": "identity",  # Otherwise Streamlit's middleware would gzip gigabytes of ids.
    }
    return StreamingResponse(_zipped(files), media_type="application/zip", headers=headers)


def _zipped(files: Mapping[str, Path]) -> Iterator[bytes]:
    sink = Collector()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, path in files.items():
            entry = zipfile.ZipInfo.from_file(path, name, strict_timestamps=False)
            with path.open("rb") as source, archive.open(entry, "w") as member:
                while chunk := source.read(1 << 20):
                    member.write(chunk)
                    yield sink.take()
    yield sink.take()


ROUTE = Route("/download/{kind}/{name}", _download)
