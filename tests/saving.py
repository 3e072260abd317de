"""Documents in every format that Tok reads, written by the standard library and pyarrow."""

import bz2
import csv
import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pyarrow
import pyarrow.ipc
import pyarrow.parquet


def jsonl(documents):
    return "".join(
        json.dumps({"id": n, "text": text}, ensure_ascii=False) + "\n" for n, text in enumerate(documents)
    ).encode()


def json_array(documents):
    return json.dumps([{"text": text} for text in documents], indent=1).encode()


def table(documents, delimiter=",", header=("id", "text")):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows(
        [header, *((n, text)[-len(header) :] for n, text in enumerate(documents))]
    )
    return file.getvalue().encode()


def parquet(documents):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"text": pyarrow.array(documents, "string")}), file, row_group_size=20)
    return file.getvalue()


def arrow(documents, writer=pyarrow.ipc.new_file):
    file, data = io.BytesIO(), pyarrow.table({"text": pyarrow.array(documents, "string")})
    with writer(file, data.schema) as out:
        out.write_table(data)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file.getvalue()


def tarred(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


FORMATS = {
    "a.jsonl": jsonl,
    "a.json": json_array,
    "lines.json": jsonl,
    "a.csv": table,
    "one-column.csv": lambda documents: table(documents, header=["text"]),
    "a.tsv": lambda documents: table(documents, "\t"),
    "a.parquet": parquet,
    "a.arrow": arrow,
    "stream.arrow": lambda documents: arrow(documents, pyarrow.ipc.new_stream),
}
WRAPPERS = {
    "": lambda name, data: data,
    ".gz": lambda name, data: gzip.compress(data),
    ".bz2": lambda name, data: bz2.compress(data),
    ".xz": lambda name, data: lzma.compress(data),
    ".zst": lambda name, data: pyarrow.compress(data, "zstd", asbytes=True),
    ".zip": lambda name, data: zipped({name: data}),
    ".tar": lambda name, data: tarred({name: data}),
    ".tar.gz": lambda name, data: gzip.compress(tarred({name: data})),
}


def save(folder, name, wrapper, data):
    (path := folder / f"{name}{wrapper}").write_bytes(WRAPPERS[wrapper](name, data))
    return path
