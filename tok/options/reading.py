"""The options that say how a corpus is read."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar

from tok.base.errors import OptionError
from tok.base.messages import CORPUS_KEYWORDS, opt
from tok.base.units import byte_count
from tok.options.declaration import OptionGroup, option
from tok.options.shared import count_option


def _delimiter(typed: Any) -> Any:
    return "\t" if typed in (r"\t", "tab") else typed


@dataclass(frozen=True)
class ReadingOptions(OptionGroup):
    heading = "Reading"
    keeps_conversations: ClassVar[bool] = False
    reads_every_column: ClassVar[bool] = False

    text_column: str | None = option("text", "The column that holds the text. Write a.b for a nested field.")
    group_column: str | None = option(
        None, "The column that names a row's group, such as its language.", unset="the folder or file"
    )
    separator: str | None = option(
        None, r"Split text files into documents at this string; \n is a newline.", unset="whole files"
    )
    encoding: str = option("utf-8", "The files' text encoding, such as cp1252. A byte-order mark overrides it.")
    read_as: str | None = option(
        None,
        "The files' format.",
        choices=("text", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "fasta"),
        unset="by extension",
    )
    include: tuple[str, ...] = option((), "In folders and archives, only files that match this glob.", metavar="GLOB")
    exclude: tuple[str, ...] = option((), "Leave out files and folders that match this glob.", metavar="GLOB")
    max_docs: int | None = count_option("Read only the first N rows.", label="Maximum rows", aliases=("--num-samples",))
    max_bytes: int | None = count_option(
        "Read a random sample of this many bytes, such as 2G, with some of every group.",
        label="Sample size",
        parse=byte_count,
    )
    on_error: str = option(
        "stop", "Stop at a row or file that cannot be read, or skip and count it.", choices=("stop", "skip")
    )
    delimiter: str | None = option(
        None, r"The character between a table's cells; \t is a tab.", parse=_delimiter, unset="by the header"
    )
    skip_rows: int | None = count_option("The number of lines above a table's header.", minimum=0, unset="titles only")
    quoting: str | None = option(
        None,
        "Whether quotes enclose a table's cells (double) or are text (none).",
        choices=("none", "double"),
        unset="double, where that is clear",
    )
    window: int | None = count_option("Cut records into documents of N characters.", unset="whole records")
    keep_newlines: bool = option(False, "Keep CRLF and CR in text files.", label="Keep CRLF and CR")
    uppercase: bool = option(False, "Upper-case the text, to undo soft-masking of DNA.", label="Upper-case the text")
    dataset: str | None = option(None, "Stream this Hub data set, in place of CORPUS.", label="Data set")
    dataset_config: str | None = option(None, "The data set's configuration.", label="Configuration")
    dataset_split: str = option("train", "The data set's split.", label="Data set split")

    def validate(self) -> None:
        try:
            "".encode(self.encoding)
        except (LookupError, ValueError):
            raise OptionError(
                "encoding", f"{self.encoding!r} is unknown. Name a Python codec, such as cp1250."
            ) from None
        if self.separator == "":
            raise OptionError("separator", "cannot be empty.")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n\0'):
            raise OptionError("delimiter", rf"is one character, such as ; or \t, and no quote: not {self.delimiter!r}.")


CORPUS_KEYWORDS.update(each.name for each in fields(ReadingOptions))


class ChatReading(ReadingOptions):
    """Reading for a chat template. The documents and their split are the same, but each keeps its messages."""

    keeps_conversations = True

    def validate(self) -> None:
        super().validate()
        if self.window or self.uppercase:
            raise OptionError(
                "chat",
                f"takes conversations as they are, so it cannot go with {opt('window')} or {opt('uppercase', True)}.",
            )


class BenchmarkReading(ReadingOptions):
    """Reading a benchmark. A row's document is all the text in it, in whatever columns and however deeply nested."""

    reads_every_column = True
