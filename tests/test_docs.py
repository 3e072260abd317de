"""The docs' examples run and print what is shown, their links resolve, and the reference matches the source.

`make docs` runs these tests with `--update-docs`, which rewrites what is out of date.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tok
from tests import helpers
from tests.docs.examples import (
    BLOCK,
    PAGES,
    ROOT,
    blocks_of,
    commands,
    find_examples,
    has_lines,
    has_lines_but_for_numbers,
    needs_published,
    replaced,
    run,
)
from tests.docs.own_files import write_stand_ins
from tests.docs.reference import REFERENCE, parameters_of
from tok.cli import command_line

TEXTS = {page: page.read_text(encoding="utf-8") for page in PAGES}
EXAMPLES = {page: examples for page in PAGES if (examples := find_examples(TEXTS[page]))}
FIRST_STEPS = [page for page in EXAMPLES if page.name.startswith(("README", "walkthrough"))]
READ_IN_ONE_FOLDER = [FIRST_STEPS, *([page] for page in EXAMPLES if page not in FIRST_STEPS)]
PAGES_WITH_TORCH = [page for page in EXAMPLES if any(example.needs_torch for example in EXAMPLES[page])]
LINES_WITH_OWN_FILES = [
    line for page in PAGES for block in blocks_of(page, "sh own-files") for line in block.splitlines()
]
PAGES_WITH_SERVERS = {"scaling.md", "sharing.md", "commands.md"}  # browser/test_sharing.py runs those of the last two
TESTED_MARKS = {"python", "sh", "sh fails", "sh own-files", "sh servers", "caddyfile servers", "text", "text varies"}
NOT_EXAMPLES = {"mermaid", "python signature"}
FLAGS_OF_OTHER_PROGRAMS = {"--nworkers", "--nthreads", "--update-docs"}


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def updates(request):
    return request.config.getoption("--update-docs")


@each_of(PAGES)
def test_links_resolve(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", TEXTS[page]):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_links_to_every_page():
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name})" not in TEXTS[ROOT / "README.md"]] == []


def test_every_flag_that_the_docs_name_exists():
    parameters = [each for command in command_line().commands.values() for each in parameters_of(command)]
    known = {flag for each in parameters for flag in each.opts + each.secondary_opts} | {"--help", "--version"}
    named = {flag for text in TEXTS.values() for flag in re.findall(r"`(--[a-z][a-z-]+)", text)}
    assert named - known - FLAGS_OF_OTHER_PROGRAMS == set()


@each_of(PAGES)
def test_every_block_is_of_a_kind_that_is_tested(page):
    marks = {block["info"] for block in BLOCK.finditer(TEXTS[page])}
    assert {mark for mark in marks if " file=" not in mark} <= TESTED_MARKS | NOT_EXAMPLES
    assert page.name in PAGES_WITH_SERVERS or not any(mark.endswith(" servers") for mark in marks)


@pytest.mark.parametrize("name", REFERENCE)
def test_the_reference_matches_the_source(name, updates):
    page, generated = ROOT / "docs" / name, REFERENCE[name]()
    if updates:
        page.write_text(generated, encoding="utf-8")
    assert page.read_text(encoding="utf-8") == generated, "run `make docs`"


def check_examples(page, examples, updates):
    variables = {}
    results = [(example, run(example, variables)) for example in examples]
    outdated = [(example, printed) for example, printed in results if not example.is_shown_rightly(printed)]
    text = TEXTS[page]
    for example, printed in reversed(outdated):
        assert updates, f"{example.code}now prints this. Run `make docs` if that is right.\n{printed}"
        start, end = example.output.span("body")
        text = text[:start] + printed + text[end:]
    if outdated:
        page.write_text(text, encoding="utf-8")


@pytest.mark.parametrize("pages", READ_IN_ONE_FOLDER, ids=lambda pages: "+".join(page.name for page in pages))
@pytest.mark.slow
def test_examples_run(pages, updates, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for page in pages:
        check_examples(page, [example for example in EXAMPLES[page] if not example.needs_torch], updates)


@each_of(PAGES_WITH_TORCH)
@pytest.mark.slow
def test_examples_that_need_torch_run(page, updates, tmp_path, monkeypatch):
    """The whole page runs, since they read what the examples above them have written."""
    pytest.importorskip("torch", reason=f"{page.name} has examples that need torch, which `make test-trainers` runs")
    monkeypatch.chdir(tmp_path)
    check_examples(page, EXAMPLES[page], updates)


@pytest.mark.parametrize("line", LINES_WITH_OWN_FILES)
@pytest.mark.slow
def test_examples_with_the_readers_own_files_run(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    needs_published(line)
    [words] = commands(line)
    write_stand_ins(words)
    if "|" in words:
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        shell = ["bash", "-o", "pipefail", "-c", line]
        assert subprocess.check_output(shell, env=helpers.environment(PATH=path))
    else:
        assert helpers.run(*words[1:]).stdout


@pytest.mark.slow
def test_the_example_with_a_cluster_runs(tmp_path, corpus_file):
    [block] = blocks_of(ROOT / "docs/scaling.md", "sh servers")
    needs_published(block)
    port = helpers.free_port()
    here = {"HEAD": "127.0.0.1", "8786": str(port), "/shared": str(tmp_path), "--nworkers 8": "--nworkers 1"}
    scheduler, worker, export = commands(replaced(block, here))
    (tmp_path / "corpus").mkdir()
    shutil.copy(corpus_file, tmp_path / "corpus")
    on_loopback = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with (
        helpers.running([sys.executable, "-m", *scheduler, "--port", port, *on_loopback]),
        helpers.running([sys.executable, "-m", *worker, "--host", "127.0.0.1", "--no-nanny", *on_loopback]),
    ):
        helpers.run(*export[1:])
    tok.export(tmp_path / "corpus", "gpt2", tmp_path / "alone")
    assert helpers.shard_bytes(tmp_path / "out") == helpers.shard_bytes(tmp_path / "alone") != {}


def test_a_wrong_output_is_noticed():
    printed = "tokens  1,024\nbytes   7\ndone\n"
    assert has_lines(printed, ["tokens  1,024", "...", "done"])
    assert not has_lines(printed, ["tokens  1,025", "..."])
    assert not has_lines(printed, ["tokens  1,024", "done"])
    assert has_lines_but_for_numbers(printed, ["tokens 999", "..."])
    assert not has_lines_but_for_numbers(printed, ["words  1,024"])
