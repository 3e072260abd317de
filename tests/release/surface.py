"""The public interface as plain data. To pin a release, run `python -m tests.release.surface` in a checkout of it."""

import dataclasses
import inspect
import json
import re
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest import mock

import click
from click.testing import CliRunner

import tok
from tests import helpers
from tok.cli import command_line

DOCS = Path(__file__).parents[2] / "docs"
SESSION = {
    "train": "train docs.jsonl --vocab-size 400 --val-frac 0.2 -o first",
    "extend": "extend first docs.jsonl --add 20 --val-frac 0.2 -o more",
    "prune": "prune first docs.jsonl --vocab-size 300 --val-frac 0.2 -o less",
    "convert": "convert first --to tiktoken -o ranks",
    "check": "check first",
    "compare": "compare docs.jsonl -t first -t bytes --on val --val-frac 0.2",
    "sweep": "sweep docs.jsonl -t first --on val --val-frac 0.2 --with-train --model-params 1k --width 8",
    "count": "count docs.jsonl -t first --seq-len 64",
    "diff": "diff first less docs.jsonl",
    "vocab": "vocab first --corpus docs.jsonl",
    "encode": "encode -t first --text fox",
    "decode": "decode -t first 70",
    "export": "export docs.jsonl -t first -o out --format megatron",
    "verify": "verify out",
    "inspect": "inspect out --doc 0",
    "choose": "choose phrases --model-params 20k --width 64 -o chosen",
    "prepare": "prepare --raw-dir raw --out-dir prepared --vocab-size 300",
}


def parameters(function):
    """Positional ones with their place, and a star on those that must be given."""
    return [
        f"{'' if each.kind is each.KEYWORD_ONLY else place}:{each.name}{'*' * (each.default is each.empty)}"
        for place, each in enumerate(inspect.signature(function).parameters.values())
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]


def python():
    surface, instance = {}, tok.load("bytes")
    for name in tok.__all__:
        value = getattr(tok, name)
        if inspect.isfunction(value):
            surface[name] = parameters(value)
            continue
        fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
        surface[name] = [*fields, *(member for member in vars(value) if member == "to_frame")]
    documented = (DOCS / "python.md").read_text(encoding="utf-8").partition("| `Tokenizer` members")[2]
    surface["Tokenizer"] = [member for member in dir(instance) if f"`{member}`" in documented]
    methods = [member for member in surface["Tokenizer"] if inspect.ismethod(getattr(instance, member))]
    return surface | {f"Tokenizer.{method}": parameters(getattr(instance, method)) for method in methods}


def flags():
    def flags_of(command):
        parameters = command.get_params(click.Context(command, help_option_names=[]))
        return [f"{flag}{'*' * each.required}" for each in parameters for flag in each.opts if flag[0] == "-"]

    return {name: flags_of(command) for name, command in command_line().commands.items()}


def key_paths(value, above=""):
    if isinstance(value, list):
        return key_paths(value[0], f"{above}[]") if value else []
    items = value.items() if isinstance(value, dict) and not above.endswith("seen[].files") else ()  # opaque keys
    return [path for key, inner in items for path in (f"{above}.{key}", *key_paths(inner, f"{above}.{key}"))]


def json_keys():
    keys = {}
    offline = mock.patch("tok.api.choose._WELL_KNOWN", ("bytes",))
    with tempfile.TemporaryDirectory() as folder, chdir(folder), offline:
        helpers.write_phrases(Path("phrases"))
        helpers.write_jsonl(Path("docs.jsonl"), helpers.DOCUMENTS)
        Path("raw").mkdir()
        for name, text in helpers.LANGUAGES.items():
            Path("raw", f"{name}.txt").write_text(text, encoding="utf-8")
        for name, line in SESSION.items():
            keys[name] = key_paths(json.loads(CliRunner().invoke(command_line(), [*line.split(), "--json"]).stdout))
    return keys


PARTS = {"python": python, "flags": flags, "json": json_keys}


def names_in(docs):
    """Every word that the user docs set as code."""
    pages = [path.read_text(encoding="utf-8") for path in docs.glob("*.md") if path.name != "architecture.md"]
    code = re.findall(r"```.*?```|`[^`]+`", "\n".join(pages), re.DOTALL)
    return set(re.findall(r"\w+", " ".join(code).replace("-", "_").replace("__", " ")))


def promised(surface, docs):
    """Every flag and keyword, since `--help` shows them, and those fields and JSON keys that the docs name."""
    names = names_in(docs)

    def is_promised(item):
        is_flag_or_keyword = item.startswith("-") or ":" in item
        return is_flag_or_keyword or names.issuperset(re.findall(r"\w+", item))

    return {key: list(filter(is_promised, items)) for key, items in surface.items()}


def as_file(surface):
    lines = (f" {json.dumps(key)}: {json.dumps(items)}" for key, items in surface.items())
    return "{\n" + ",\n".join(lines) + "\n}"


if __name__ == "__main__":
    today = {f"{part} {name}": items for part, describe in PARTS.items() for name, items in describe().items()}
    print(as_file(promised(today, DOCS)))
