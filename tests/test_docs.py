"""The docs' `sh` and `python` examples run, in order, and their links resolve. Other examples are unmarked."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests import helpers

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {
    page.name: examples
    for page in PAGES
    if (examples := re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}


def needs_torch(example):
    language, code = example
    return language == "python" and "torch" in code


def write_readers_files(folder):
    (folder / "raw").mkdir()
    for number in range(4):
        (folder / "raw" / f"{number}.txt").write_text(f"This is story {number}.\n" * 30)
    chat = {"messages": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Good day"}]}
    (folder / "chats.jsonl").write_text(json.dumps(chat))
    (folder / "chatml.jinja").write_text(
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def run_examples(examples, folder):
    for name in ("gpt2", "smollm2"):
        if any(name in code for _, code in examples):
            helpers.real(name)
    write_readers_files(folder)
    for language, code in examples:
        if language == "python":
            exec(code, {})
            continue
        for program, *arguments in map(shlex.split, code.splitlines()):
            if program != "make":  # which would run these tests
                assert program == "tok", "an `sh` example holds one `tok` command on each line"
                assert helpers.run(*arguments).stdout


@pytest.mark.parametrize("page", EXAMPLES)
@pytest.mark.slow
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples([example for example in EXAMPLES[page] if not needs_torch(example)], tmp_path)


@pytest.mark.parametrize("page", [page for page in EXAMPLES if any(map(needs_torch, EXAMPLES[page]))])
@pytest.mark.slow
def test_examples_that_need_torch_run(page, tmp_path, monkeypatch):
    """The whole page runs, since they read what the examples above them have written."""
    pytest.importorskip("torch", reason=f"{page} has examples that need torch, which `make test-trainers` runs")
    monkeypatch.chdir(tmp_path)
    run_examples(EXAMPLES[page], tmp_path)
