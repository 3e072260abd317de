"""The docs' examples run and print what is shown, their links resolve, and the reference matches the source.

`make docs` runs these tests with `--update-docs`, which rewrites what is out of date.
"""

import re

import click
import pytest

from tests.docs.examples import BLOCK, PAGES, ROOT, commands, find_examples, has_lines, has_lines_but_for_numbers, run
from tests.docs.reference import REFERENCE, parameters_of
from tok.cli import command_line

TEXTS = {page: page.read_text(encoding="utf-8") for page in PAGES}
EXAMPLES = {page: examples for page in PAGES if (examples := find_examples(TEXTS[page]))}
PAGES_WITH_TORCH = [page for page in EXAMPLES if any(example.needs_torch for example in EXAMPLES[page])]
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
def test_commands_that_cannot_run_here_are_well_formed(page):
    """An unmarked block holds what needs a cluster, a Hub data set or the reader's own files."""
    for block in BLOCK.finditer(TEXTS[page]):
        if not block["info"]:
            for verb, *arguments in commands(block["body"]):
                command = command_line().commands[verb]
                command.make_parser(click.Context(command)).parse_args(arguments)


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


@each_of(EXAMPLES)
@pytest.mark.slow
def test_examples_run(page, updates, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_examples(page, [example for example in EXAMPLES[page] if not example.needs_torch], updates)


@each_of(PAGES_WITH_TORCH)
@pytest.mark.slow
def test_examples_that_need_torch_run(page, updates, tmp_path, monkeypatch):
    """The whole page runs, since they read what the examples above them have written."""
    pytest.importorskip("torch", reason=f"{page.name} has examples that need torch, which `make test-trainers` runs")
    monkeypatch.chdir(tmp_path)
    check_examples(page, EXAMPLES[page], updates)


def test_a_wrong_output_is_noticed():
    printed = "tokens  1,024\nbytes   7\ndone\n"
    assert has_lines(printed, ["tokens  1,024", "...", "done"])
    assert not has_lines(printed, ["tokens  1,025", "..."])
    assert not has_lines(printed, ["tokens  1,024", "done"])
    assert has_lines_but_for_numbers(printed, ["tokens 999", "..."])
    assert not has_lines_but_for_numbers(printed, ["words  1,024"])
