"""What results and refusals say about the tokenizer that was used."""

import ast
import re
from pathlib import Path

import pytest

import tok
from tests.helpers import DOCUMENTS, real


def advice(tokenizer, format, folder):
    try:
        return " ".join(tok.export(DOCUMENTS, tokenizer, folder, format=format).warnings)
    except tok.TokError as error:
        return str(error)


@pytest.mark.parametrize("format", ["nanogpt", "llmc"])
def test_an_advised_cut_can_be_made(format, wide, tmp_path):
    size = int(re.search(r"@(\d+)", advice(wide, format, tmp_path / "wide"))[1])
    assert tok.export(DOCUMENTS, wide.at_size(size), tmp_path / "cut", format=format).dtype == "uint16"


def test_no_cut_is_advised_where_there_are_no_merges(tmp_path):
    message = advice(real("FacebookAI/xlm-roberta-base"), "nanogpt", tmp_path)
    assert "cannot be cut" in message
    assert "@" not in message


@pytest.mark.slow
def test_the_core_advises_nothing_that_only_the_command_line_has():
    for package in ("analysis", "chat", "choosing", "corpus", "pipeline", "shards", "tokenizer", "training"):
        paths = list(Path(tok.__file__).with_name(package).rglob("*.py"))
        assert paths, package
        for path in paths:
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
            assert not [text for text in texts if re.search(r"`tok (convert|check|verify)| -[to]\b", text)], path


def test_a_sweep_says_what_a_cut_means(tiny):
    assert tok.sweep(DOCUMENTS, tiny).cut_note is None
    pruned = tok.prune(tiny, DOCUMENTS, 700)
    assert re.search("earliest merges .* was pruned", tok.sweep(DOCUMENTS, pruned, on="all").cut_note)


def test_an_inspection_names_its_tokenizer(tiny, tmp_path):
    tok.export(DOCUMENTS, tiny, tmp_path / "own")
    assert tok.inspect(tmp_path / "own", "bytes").tokenizer == "bytes"
    assert tok.inspect(tmp_path / "own").tokenizer == str(tmp_path / "own")
