"""The public surface as plain data. To pin a release, run `python -m tests.release.surface` in a checkout of it."""

import dataclasses
import inspect
import json
import tempfile
from contextlib import chdir
from pathlib import Path

import typer.main
from typer.testing import CliRunner

import tok
from tests import helpers
from tok.cli import command_line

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
    documented = Path(__file__).parents[2].joinpath("docs", "python.md").read_text(encoding="utf-8")
    surface["Tokenizer"] = [member for member in dir(instance) if f"`{member}`" in documented]
    methods = [member for member in surface["Tokenizer"] if inspect.ismethod(getattr(instance, member))]
    return surface | {f"Tokenizer.{method}": parameters(getattr(instance, method)) for method in methods}


def flags():
    commands = typer.main.get_command(command_line()).commands
    return {
        name: [f"{flag}{'*' * each.required}" for each in command.params for flag in each.opts if flag[0] == "-"]
        for name, command in commands.items()
    }


def key_paths(value, above=""):
    if isinstance(value, list):
        return key_paths(value[0], f"{above}[]") if value else []
    items = value.items() if isinstance(value, dict) and not above.endswith("seen[].files") else ()  # opaque keys
    return [path for key, inner in items for path in (f"{above}.{key}", *key_paths(inner, f"{above}.{key}"))]


def json_keys():
    keys = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        helpers.write_jsonl(Path("docs.jsonl"), helpers.DOCUMENTS)
        Path("raw").mkdir()
        for name, text in helpers.LANGUAGES.items():
            Path("raw", f"{name}.txt").write_text(text, encoding="utf-8")
        for name, line in SESSION.items():
            keys[name] = key_paths(json.loads(CliRunner().invoke(command_line(), [*line.split(), "--json"]).stdout))
    return keys


PARTS = {"python": python, "flags": flags, "json": json_keys}

if __name__ == "__main__":
    lines = (
        f" {json.dumps(f'{part} {name}')}: {json.dumps(items)}"
        for part, describe in PARTS.items()
        for name, items in describe().items()
    )
    print("{\n" + ",\n".join(lines) + "\n}")
