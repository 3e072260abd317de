import warnings
from collections import Counter

import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS

KEY = "sk-FAKEqZx7VwKj93XyQpLmB4tRzW"
LEAKY = [*DOCUMENTS[:100], f"token = {KEY}\n" * 80, *DOCUMENTS[100:]]


def found(*arguments, **options):
    return {finding.code: finding for finding in tok.check(*arguments, **options).findings}


@pytest.fixture(scope="module")
def leaky():
    with pytest.warns(tok.TokWarning):
        return tok.train(LEAKY, 900, val_frac=0)


def test_unused_and_few_documents_agree_with_plain_counting(leaky, tmp_path, small_parts):
    rows = leaky.encode_batch(LEAKY)
    uses, documents = Counter(i for row in rows for i in row), Counter(i for row in rows for i in set(row))
    findings = found(leaky, helpers.write_jsonl(tmp_path / "leaky.jsonl", LEAKY))
    assert findings["unused"].ids == [i for i in range(1, 900) if i not in uses]
    few = {i for i in uses if uses[i] >= 50 and documents[i] <= 2 and len(leaky.token_bytes(i)) > 1}
    assert set(findings["few-documents"].ids) == few != set()


@pytest.mark.parametrize("pattern", ["o200k", "gpt2", r"\S+|\s+"])
@pytest.mark.parametrize("secret", [KEY, "zq.fakexy@wuvqix.example", "+1 202-555-0147"])
def test_a_planted_secret_is_found_and_can_be_pruned(secret, pattern):
    corpus = [*DOCUMENTS, f"see {secret} now\n" * 40]
    with pytest.warns(tok.TokWarning, match="looks like a key"):
        made = tok.train(corpus, 900, pattern=pattern, val_frac=0)
    ids = found(made, corpus)["secret-like"].ids
    assert ids
    assert all(made.token_bytes(i).strip().decode() in secret for i in ids)
    pruned = tok.prune(made, remove_ids=ids)
    assert len(pruned.encode(secret)) > len(made.encode(secret))
    assert not found(pruned, corpus)["secret-like"].ids


def test_ordinary_text_raises_no_alarm():
    with warnings.catch_warnings(action="error"):
        made = tok.train("sample", 4096)
    findings = found(made, "sample")
    assert not findings["secret-like"].ids
    assert len(findings["few-documents"].ids) < 10


def test_training_warns_of_few_documents(leaky):
    assert any("Few documents" in warning for warning in leaky.training["warnings"])


def test_training_notes_a_key_across_parts_and_weights(tmp_path, small_parts):
    helpers.write_jsonl(tmp_path / "a.jsonl", LEAKY)
    helpers.write_jsonl(tmp_path / "b.jsonl", DOCUMENTS)
    with pytest.warns(tok.TokWarning, match="looks like a key"):
        tok.train(tmp_path, 900, weight={"b": 2}, val_frac=0)


def test_one_document_singles_nothing_out(leaky):
    assert not found(leaky, [" ".join(LEAKY)])["few-documents"].ids


def test_a_secret_in_many_documents_is_found_from_the_command_line(tmp_path):
    corpus = [f"{text} {KEY}" if number % 7 == 3 else text for number, text in enumerate(DOCUMENTS)]
    path = helpers.write_jsonl(tmp_path / "rows.jsonl", corpus)
    helpers.run("train", path, "--vocab-size", 900, "--name", "mine")
    findings = {each["code"]: each for each in helpers.run_json("check", "mine", "--corpus", path)["findings"]}
    assert findings["secret-like"]["ids"]
    ids = ",".join(map(str, findings["secret-like"]["ids"]))
    assert helpers.run_json("prune", "mine", "--remove-ids", ids, "--name", "less")["vocab_size"] < 900
