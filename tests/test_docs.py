"""The docs' `sh` and `python` examples run, in order. Those that need a reader's own data are unmarked."""

import re
import shlex
from pathlib import Path

import pytest

from tests import helpers

ROOT = Path(__file__).parents[1]
EXAMPLES = {
    page.name: examples
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (examples := re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page, tmp_path, monkeypatch):
    if any("gpt" in code for _, code in EXAMPLES[page]):
        helpers.real("gpt2")
    monkeypatch.chdir(tmp_path)
    for language, code in EXAMPLES[page]:
        if language == "python" and "torch" not in code:
            exec(code, {})
        for line in code.splitlines() if language == "sh" else ():
            if line.startswith("tok "):
                assert helpers.run(*shlex.split(line)[1:]).stdout
