"""Options that several commands share, and the wrapper that gives every command the same manners."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Argument, Option

import tok
from tok.base.errors import TokError, explain_os_errors

Keywords = dict[str, Any]

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Force = Annotated[bool, Option("--force", help="Replace an earlier result.")]
TokenizerArgument = Annotated[str, Argument(metavar="TOKENIZER", help="A name, a path or OWNER/NAME on the Hub.")]
TokenizerOption = Annotated[
    list[str], Option("--tokenizer", "-t", help="A name, a path or OWNER/NAME; add @N to cut it.")
]
OutputDir = Annotated[str | None, Option("--output-dir", "-o", help="The folder to write.")]
Name = Annotated[str | None, Option(help="Save into the workspace under this name.")]
Threads = Annotated[int | None, Option(help="[default: the cores that this process may use]")]
Bos = Annotated[bool, Option("--bos", help="Put the BOS token before the text.")]
Eos = Annotated[bool, Option("--eos", help="Put the EOS token after the text.")]
AllowSpecial = Annotated[bool, Option("--allow-special", help="Read special-token strings in text as special.")]
On = Annotated[str, Option(help="Which text to measure: all, train or val.")]
TokenBudget = Annotated[str, Option(help="Training tokens, for the rare share.")]


def corpus_options(
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="CORPUS...", help="Files, folders, globs, URLs, a saved name, `sample`, or - for standard input."
        ),
    ] = None,
    text_column: Annotated[str, Option(help="In tables; dots lead into nested fields.")] = "text",
    group_column: Annotated[str | None, Option(help="[default: the first folder, else the file's name]")] = None,
    separator: Annotated[str | None, Option(help=r"Cut text files into documents here; \n is understood.")] = None,
    encoding: Annotated[str, Option(help="Any Python codec. A byte-order mark overrides it.")] = "utf-8",
    keep_newlines: Annotated[bool, Option("--keep-newlines", help="Keep CRLF and CR in text files.")] = False,
    read_as: Annotated[str | None, Option(help="text, jsonl, json, csv, tsv, parquet, arrow or fasta.")] = None,
    delimiter: Annotated[str | None, Option(help=r"Between a table's cells; \t is understood.")] = None,
    skip_rows: Annotated[int | None, Option(help="The number of lines above a table's header.")] = None,
    quoting: Annotated[
        str | None, Option(help="none if a table's quotes are text, double if they enclose cells.")
    ] = None,
    max_docs: Annotated[str | None, Option("--max-docs", "--num-samples", help="Only the first N rows.")] = None,
    max_bytes: Annotated[str | None, Option(help="A seeded sample of whole documents, such as 2G.")] = None,
    include: Annotated[
        list[str] | None, Option(help="In folders and archives, only files that match this glob.")
    ] = None,
    exclude: Annotated[list[str] | None, Option(help="Leave out files and folders that match this glob.")] = None,
    uppercase: Annotated[bool, Option("--uppercase", help="Upper-case the text, to undo soft-masking of DNA.")] = False,
    window: Annotated[str | None, Option(help="Cut records into documents of N characters.")] = None,
    on_error: Annotated[str, Option(help="stop, or skip and count what cannot be read.")] = "stop",
    dataset: Annotated[str | None, Option(help="Stream this Hub data set, in place of CORPUS.")] = None,
    dataset_config: Annotated[str | None, Option(help="The data set's configuration.")] = None,
    dataset_split: Annotated[str, Option(help="The data set's split.")] = "train",
) -> "tok.Corpus":
    options = {name: value for name, value in locals().items() if name != "sources"}
    return tok.Corpus(*sources or (), **options)


def run_options(
    val_frac: Annotated[
        float | None, Option(help="The share to hold out; 0 for none. [default: the tokenizer's own, else 0.01]")
    ] = None,
    seed: Annotated[int | None, Option(help="For the split, samples and shuffles. [default: 42]")] = None,
    split_by: Annotated[
        str | None, Option(help="group, hash or tail. [default: the tokenizer's own, else group]")
    ] = None,
    threads: Threads = None,
    cluster: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
) -> Keywords:
    if threads:
        os.environ["RAYON_NUM_THREADS"] = str(threads)  # the tokenizers library has a pool of its own
    return dict(locals())


def only(tokenizers: list[str]) -> str:
    """Declared as a list, since the parser would otherwise keep the last -t and drop the others."""
    if len(tokenizers) > 1:
        raise TokError("This command takes one -t. Run it once for each tokenizer, or use `tok compare`.")
    return tokenizers[0]


class Failure(TokError):
    """A command that has a result to print, and fails all the same."""

    def __init__(self, message: str, output: str | bytes) -> None:
        super().__init__(message)
        self.output = output


_GROUPS: dict[str, Callable[..., Any]] = {"corpus": corpus_options, "run": run_options}


def command(function: Callable[..., str | bytes]) -> Callable[..., None]:
    """Expands the parameters `corpus` and `run` into their options, shows progress, and prints the outcome."""
    own = inspect.signature(function).parameters
    groups = {name: inspect.signature(build).parameters for name, build in _GROUPS.items() if name in own}

    @functools.wraps(function)
    def run(**given: Any) -> None:
        from tok.cli.listeners import listener

        with listener() as heard:
            try:
                with explain_os_errors():
                    built = {
                        name: _GROUPS[name](**{key: given.pop(key) for key in keys}) for name, keys in groups.items()
                    }
                    result = function(**given, **built)
            except TokError as error:
                heard.fail(str(error))
                result = error.output if isinstance(error, Failure) else b""
            except MemoryError:
                heard.fail("Out of memory. Use a sample (--max-bytes), smaller documents (--window), or --max-memory.")
                result = b""
        _print(result if isinstance(result, bytes) else f"{result}\n".encode(errors="backslashreplace"))
        if heard.state.error:
            raise typer.Exit(1)

    parameters = [parameter for name, parameter in own.items() if name not in groups]
    parameters += [parameter for group in groups.values() for parameter in group.values()]
    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _print(data: bytes) -> None:
    try:
        with explain_os_errors():
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
    except TokError as error:
        sys.exit(f"Error: the result could not be printed. {error}")
