import ast
import copy
import json
import pickle
import re
from dataclasses import dataclass, field

import pytest
from hypothesis import given, strategies

import tok
from tests import helpers
from tok.app.logic.field_names import field_name, in_app_words
from tok.base import progress
from tok.base.errors import OptionError
from tok.base.files import read_record, storable, to_json, to_record
from tok.base.messages import Wording, opt, quoted
from tok.base.paths import PACKAGE
from tok.options.reading import ReadingOptions
from tok.options.tokenizer_files import SavingOptions
from tok.requests.by_verb import REQUESTS
from tok.workspace import jobs


def spellings(message):
    return str(message), message.in_python_words, in_app_words(message)


@pytest.mark.parametrize(
    ("name", "value", "flag", "keyword", "in_field"),
    [
        ("val_frac", None, "--val-frac", "`val_frac`", ""),
        ("val_frac", 0.07, "--val-frac 0.07", "`val_frac=0.07`", "7"),
        ("on", "val", "--on val", '`on="val"`', "Held out"),
        ("seq_len", 512, "--seq-len 512", "`seq_len=512`", "512"),
        ("force", True, "--force", "`force=True`", ""),
        ("boundary", "<|end|>", "--boundary '<|end|>'", '`boundary="<|end|>"`', "<|end|>"),
        ("role", {"bot": "user"}, "--role bot=user", '`role={"bot": "user"}`', "bot=user"),
        ("on_error", "skip", "--on-error skip", '`tok.Corpus(on_error="skip")`', "skip"),
        ("separator", None, "--separator", "`tok.Corpus(separator=...)`", ""),
    ],
)
def test_each_interface_spells_an_option_its_own_way(name, value, flag, keyword, in_field):
    expected = flag, keyword, field_name(name, in_field)
    assert spellings(Wording(f"Use {opt(name, value)}.")) == tuple(f"Use {each}." for each in expected)


@given(strategies.sampled_from(["--seed 4", '["seed", 4]', "{opt('seed')}", "`seed`"]) | strategies.text())
def test_users_text_is_never_taken_for_an_option(text):
    assert in_app_words(text) == text
    error = tok.TokError(f"{text} {opt('seed')} {text}")
    outer = Wording(f"{text}{quoted(error)}")
    assert spellings(outer) == tuple(f"{text}{text} {each} {text}" for each in ("--seed", "`seed`", "“Seed”"))


@pytest.mark.parametrize("travel", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_errors_keep_their_options_between_processes(travel):
    error = travel(OptionError("mix", f"cannot go with {opt('pack', True)}."))
    assert (error.option, error.message) == ("mix", "--mix cannot go with --pack.")
    assert str(error) == "`mix` cannot go with `pack=True`."
    assert str(travel(tok.TokError(f"Use {opt('seed', 4)}."))) == "Use `seed=4`."


def test_a_warning_in_python_names_the_keyword():
    with pytest.warns(tok.TokWarning, match="^Lower `val_frac`, not --seed 4.$"):
        progress.warn(f"Lower {opt('val_frac')}, not --seed 4.")


@dataclass
class Stored:
    warnings: list[str]
    counts: dict[str, int] = field(default_factory=dict)
    version: int = 1


def test_a_stored_record_keeps_its_options(tmp_path):
    message = Wording(f"--seed 4 is not {opt('seed', 5)}")
    (path := tmp_path / "a.json").write_bytes(to_json(storable(Stored([message, "--seed 5"], {message: 1}))))
    assert json.loads(path.read_text())["warnings"] == ["--seed 4 is not --seed 5", "--seed 5"]
    read = read_record(Stored, path)
    shown = [in_app_words(each) for each in (*read.warnings, *read.counts)]
    assert shown == ["--seed 4 is not “Seed: 5”", "--seed 5", "--seed 4 is not “Seed: 5”"]


def finished(*command):
    job = jobs.run(jobs.new("test", "A job", [helpers.request(*command)]))
    helpers.wait_for(lambda: not jobs.get(job.id).is_active)
    return jobs.get(job.id)


@pytest.mark.slow
def test_a_job_shows_fields_and_leaves_a_files_name_alone(tmp_path):
    (path := tmp_path / "a --seed 4.txt").write_text("Some text.")
    for _ in range(2):  # the second time, from the stored measurement
        job = finished("compare", path, "-t", "bytes", "--separator", "never")
        [line] = to_record(tok.Comparison, job.result(), "It").skipped.lines()
        assert in_app_words(line) == f"Files in which “Separator” never matches: 1 (first: {path})"
    assert json.loads(job.path("result", 0).read_text())["skipped"]["notes"] == {
        "Files in which --separator never matches": 1
    }

    path.write_bytes(b"caf\xe9")
    error = in_app_words(finished("compare", path, "-t", "bytes").error)
    assert str(path) in error and "“Encoding”" in error and "--encoding" not in error


SOURCES = {
    path.relative_to(PACKAGE.parent).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
    for folder in (PACKAGE, PACKAGE.parent / "pages")
    for path in folder.rglob("*.py")
}
GROUPS = [ReadingOptions, SavingOptions, *(group for request in REQUESTS.values() for group in request.groups())]
DECLARED = {option.name: option for group in GROUPS for option in group.declared()}
UNDECLARED = {"beside", "corpus", "data_root", "dry_run", "out_dir", "port", "raw_dir", "report", "tokenizer"}
MAKES_A_MESSAGE = re.compile(
    r"Wording|\w*Error|Unreadable|MissingColumn|Inexact|FolderInUse|progress\.(note|warn)|\w*option"
)
# Lines for trainers, whose flags are called as two of Tok's are.
OF_OTHER_PROGRAMS = {"--vocab-size ", "python train.py --dataset="}


def nodes(kind):
    return [(path, node) for path, tree in SOURCES.items() for node in ast.walk(tree) if isinstance(node, kind)]


def test_no_message_spells_a_flag_by_hand():
    names = "|".join(name.replace("_", "-") for name in {*DECLARED, *UNDECLARED})
    a_flag = re.compile(rf"(?<![\w-])--({names})(?![\w-])")
    docstrings = {node.value for _, node in nodes(ast.Expr)}
    texts = [
        (path, node) for path, node in nodes(ast.Constant) if isinstance(node.value, str) and node not in docstrings
    ]
    sentences = [(path, node) for path, node in texts if " " in node.value and node.value not in OF_OTHER_PROGRAMS]
    assert len(sentences) > 1000
    assert [f"{path}:{node.lineno}" for path, node in sentences if a_flag.search(node.value)] == []


def test_every_placeholder_is_made_into_a_message():
    """Otherwise a user would see it."""
    calls = nodes(ast.Call)
    makers = [call for _, call in calls if MAKES_A_MESSAGE.fullmatch(ast.unparse(call.func))]
    inside = {node for maker in makers for node in ast.walk(maker)}
    placeholders = [(path, call) for path, call in calls if getattr(call.func, "id", "") in ("opt", "quoted")]
    loose = [f"{path}:{call.lineno}" for path, call in placeholders if call not in inside]
    assert [place for place in loose if not place.startswith(("tok/base/messages.py", "tok/base/errors.py"))] == []


def test_a_caught_error_keeps_its_options():
    """Its text is in Python's words, so the command line and the app take its `message`, or quote it."""
    for path, handler in nodes(ast.ExceptHandler):
        if handler.name and re.search("TokError|Unreadable", ast.unparse(handler.type)):
            code = ast.unparse(handler)
            assert f"str({handler.name})" not in code and f"{{{handler.name}}}" not in code, path


def test_messages_name_options_that_exist():
    for path, call in nodes(ast.Call):
        if getattr(call.func, "id", "") == "opt" and isinstance(call.args[0], ast.Constant):
            name, *values = (getattr(argument, "value", None) for argument in call.args)
            assert name in {*DECLARED, *UNDECLARED}, path
            if name in DECLARED and DECLARED[name].choices and values and isinstance(values[0], str):
                assert values[0] in DECLARED[name].choices, path
