"""Find the examples on a page of the docs, run them, and compare what they print with what the page shows.

docs/contributing.md says how to mark each kind of block.
"""

import contextlib
import io
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests import helpers

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(?P<info>[^\n]*)\n(?P<body>.*?)^```$", re.DOTALL | re.MULTILINE)
PUBLISHED = ("gpt2", "smollm2", "gpt-4o", "cl100k_base")
LEFT_OUT = "..."


@dataclass
class Example:
    language: str
    code: str
    fails: bool = False
    file: str | None = None
    output: re.Match | None = None  # the block that shows what it prints

    @property
    def needs_torch(self):
        return self.language == "python" and "torch" in self.code

    def is_shown_rightly(self, printed):
        if self.output is None:
            return True
        compare = has_lines_but_for_numbers if self.output["info"] == "text varies" else has_lines
        shown = self.output["body"].splitlines()
        return bool(set(shown) - {LEFT_OUT}) and compare(printed, shown)


def find_examples(text):
    examples = []
    end_of_example = None
    for block in BLOCK.finditer(text):
        language, _, mark = block["info"].partition(" ")
        follows_example = end_of_example is not None and text[end_of_example : block.start()].isspace()
        if mark.startswith("file="):
            examples.append(Example(language, block["body"], file=mark.removeprefix("file=")))
        elif block["info"] in ("sh", "sh fails", "python"):
            examples.append(Example(language, block["body"], fails=mark == "fails"))
            end_of_example = block.end()
        elif language == "text" and follows_example:
            examples[-1].output = block
    return examples


def has_lines(printed, shown):
    """Whether `printed` is exactly the lines shown, where a line of three dots stands for any others."""
    pattern = "".join(r"(?:.*\n)*" if line == LEFT_OUT else re.escape(line) + "\n" for line in shown)
    return re.fullmatch(pattern, printed) is not None


def has_lines_but_for_numbers(printed, shown):
    """Whether each line shown was printed somewhere, whatever its numbers, its bars and its spacing.

    The sample also decides which group compresses worst, and whether enough is held out for an interval.
    """

    def shape(line):
        line = re.sub(r"[-+]?\d[\d,.]*( [kMG]B)?|█+", "#", line)
        return re.sub(r" \(#% to #%\)| in (code|prose)$", "", line).split()

    shapes = [shape(line) for line in printed.splitlines()]
    return all(shape(line) in shapes for line in shown if line != LEFT_OUT)


def blocks_of(page, info):
    """The text of each block whose opening fence is followed by these words."""
    return [block["body"] for block in BLOCK.finditer(page.read_text(encoding="utf-8")) if block["info"] == info]


def commands(code):
    """The words of each command in a block."""
    return [shlex.split(line, comments=True) for line in code.replace("\\\n", " ").splitlines()]


def replaced(text, replacements):
    """Put this machine's addresses and paths in place of those that an example makes up."""
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


def needs_published(text):
    """Skip the test if the text names a published tokenizer that is out of reach."""
    for name in PUBLISHED:
        if name in text:
            helpers.real(name)


def run(example, variables):
    """Run an example in the current folder, and return what it printed. A page's Python shares `variables`."""
    if example.file:
        Path(example.file).parent.mkdir(parents=True, exist_ok=True)
        Path(example.file).write_text(example.code, encoding="utf-8")
        return ""
    shown = example.output["body"] if example.output else ""
    needs_published(example.code + shown)
    printed = _run_python(example, variables) if example.language == "python" else _run_commands(example)
    printed = printed.replace(os.environ["TOK_HOME"], "/home/you/.local/share/tok")
    printed = printed.replace(str(Path.cwd()), "/home/you")
    return "".join(f"{line.rstrip()}\n" for line in printed.rstrip().splitlines())


def _run_python(example, variables):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(example.code, variables)
    return printed.getvalue()


def _run_commands(example):
    printed = ""
    for program, *arguments in commands(example.code):
        if program == "make":  # It installs packages, and runs these very tests.
            subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True, capture_output=True)
            continue
        assert program == "tok"
        done = helpers.run(*arguments, ok=not example.fails)
        printed += done.stdout.decode()
        if example.fails:
            printed += re.sub(r"(?m)^.*…\n", "", done.stderr.decode())  # without the lines of progress
        assert printed
    return printed
