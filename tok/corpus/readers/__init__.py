"""One reader for each file format. It takes a binary stream and a `FileReading`, and yields documents and skips."""

from collections.abc import Callable
from functools import partial
from typing import IO

from tok.corpus.readers import arrow, delimited, jsons, plain
from tok.corpus.readers.records import FileReading, Rows

READERS: dict[str, Callable[[IO[bytes], FileReading], Rows]] = {
    "text": plain.read_text,
    "fasta": plain.read_fasta,
    "jsonl": jsons.read_json,
    "json": jsons.read_json,
    "csv": delimited.read_table,
    "tsv": partial(delimited.read_table, is_tsv=True),
    "parquet": arrow.read_parquet,
    "arrow": arrow.read_arrow,
}
BINARY_FORMATS = {"parquet", "arrow"}
EXTENSIONS = {
    **{name: name for name in READERS},
    "ndjson": "jsonl",
    "pq": "parquet",
    "arrows": "arrow",
    "feather": "arrow",
    "ipc": "arrow",
    **dict.fromkeys(("fa", "fna", "faa", "ffn", "fas"), "fasta"),
}
