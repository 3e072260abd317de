import warnings
from collections import Counter

import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS

KEY = "sk-FAKEqZx7VwKj93XyQpLmB4tRzW"
SPAMMED = [*DOCUMENTS[:100], "buy Zorblaxium now\n" * 80, *DOCUMENTS[100:]]


def found(*arguments, **options):
    return {finding.code: finding for finding in tok.check(*arguments, **options).findings}


@pytest.fixture(scope="module")
def spammed():
    with pytest.warns(tok.TokWarning):
        return tok.train(SPAMMED, 900, val_frac=0)


def test_unused_and_few_documents_agree_with_plain_counting(spammed, tmp_path, small_parts):
    rows = spammed.encode_batch(SPAMMED)
    uses, documents = Counter(i for row in rows for i in row), Counter(i for row in rows for i in set(row))
    findings = found(spammed, helpers.write_jsonl(tmp_path / "spammed.jsonl", SPAMMED))
    assert findings["unused"].ids == [i for i in range(1, 900) if i not in uses]
    few = {i for i in uses if uses[i] >= 50 and documents[i] <= 2 and len(spammed.token_bytes(i)) > 1}
    assert set(findings["few-documents"].ids) == few != set()


@pytest.fixture
def learns_secrets(monkeypatch):
    """Trains as other libraries do."""
    monkeypatch.setattr("tok.pretokens.counts.PretokenCounts.learnable", lambda self: self)


def parts_of(secret, tokenizer, shortest):
    stretches = {secret[at : at + shortest].encode() for at in range(len(secret) - shortest + 1)}
    return [token for token in tokenizer.backend.token_bytes if any(each in token for each in stretches)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{}, {"pattern": "gpt2"}, {"pattern": r"\S+|\s+"}, {"method": "superbpe"}], ids=str)
@pytest.mark.parametrize(
    "secret", [KEY, "sk-proj-qzalxvwcomkjhgfdsmQ7xZ2", "zq.fakexy@wuvqix.invalid", "+1 202-555-0147"]
)
@pytest.mark.slow
def test_pruning_the_secret_like_tokens_leaves_no_part_of_a_secret(secret, options, learns_secrets):
    corpus = [f"{text} see {secret} now" if number % 10 == 3 else text for number, text in enumerate(DOCUMENTS)]
    made = tok.train(corpus, 2000, val_frac=0, **options)
    ids = found(made, corpus)["secret-like"].ids
    assert ids
    pruned = tok.prune(made, remove_ids=ids)
    assert not parts_of(secret, pruned, 4)
    assert pruned.vocab_size == made.vocab_size - len(ids)
    assert not found(pruned, corpus)["secret-like"].ids
    others = [text for text in corpus if secret not in text]
    assert list(map(len, pruned.encode_batch(others))) == list(map(len, made.encode_batch(others)))


@pytest.mark.filterwarnings("ignore")
def test_a_token_that_holds_a_secret_is_found_in_any_corpus(learns_secrets):
    made = tok.train([*DOCUMENTS, f"{KEY}\n" * 50], 900, pattern=r"\S+|\s+", val_frac=0)
    ids = found(made, DOCUMENTS[:5])["secret-like"].ids
    assert not parts_of(KEY, tok.prune(made, remove_ids=ids), 4)


def test_ordinary_tokens_are_not_blamed_for_spelling_a_secret():
    corpus = [f"Write to alice.johnson@example.com, or call 202-555-0147, with {KEY}."] * 30
    assert not found(helpers.real("openai-community/gpt2"), corpus)["secret-like"].ids


def test_ordinary_text_raises_no_alarm():
    with warnings.catch_warnings(action="error"):
        made = tok.train("sample", 4096)
    findings = found(made, "sample")
    assert not findings["secret-like"].ids
    assert len(findings["few-documents"].ids) < 10


def test_training_warns_of_few_documents(spammed):
    assert any("from only a few documents, used" in warning for warning in spammed.training["warnings"])


def test_training_does_not_blame_a_token_that_many_other_words_hold():
    made = tok.train([*[f"A carpet and a market, {n}." for n in range(40)], "ar\nzqxjkvw\n" * 60], 300, val_frac=0)
    (warning,) = (warning for warning in made.training["warnings"] if "from only a few documents, used" in warning)
    assert "has 1 token from" in warning and "zqxjkvw" in warning


def test_training_notes_few_documents_across_parts_and_weights(tmp_path, small_parts):
    helpers.write_jsonl(tmp_path / "a.jsonl", SPAMMED)
    helpers.write_jsonl(tmp_path / "b.jsonl", DOCUMENTS)
    with pytest.warns(tok.TokWarning, match="from only a few documents, used"):
        tok.train(tmp_path, 900, weight={"b": 2}, val_frac=0)


def test_one_document_singles_nothing_out(spammed):
    assert not found(spammed, [" ".join(SPAMMED)])["few-documents"].ids


def test_a_secret_in_many_documents_is_found_from_the_command_line(tmp_path, learns_secrets):
    corpus = [f"{text} {KEY}" if number % 7 == 3 else text for number, text in enumerate(DOCUMENTS)]
    path = helpers.write_jsonl(tmp_path / "rows.jsonl", corpus)
    helpers.run("train", path, "--vocab-size", 900, "--name", "mine")
    findings = {each["code"]: each for each in helpers.run_json("check", "mine", "--corpus", path)["findings"]}
    assert findings["secret-like"]["ids"]
    ids = ",".join(map(str, findings["secret-like"]["ids"]))
    assert helpers.run_json("prune", "mine", "--remove-ids", ids, "--name", "less")["vocab_size"] < 900
