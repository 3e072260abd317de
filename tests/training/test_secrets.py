import json
import re

import pytest

import tok
from tests import helpers, reference_bpe
from tests.helpers import DOCUMENTS, LANGUAGES
from tests.reference_bpe import merges_of

pytestmark = pytest.mark.filterwarnings("ignore")

SECRETS = ["sk-FAKEqZx7VwKj93XyQpLmB4tRzW", "zq.fakexy@wuvqix.invalid", "+1 202-555-0147"]
ROWS = [
    {"text": f"{line} See {SECRETS[number % 3]} now" if number % 2 else line, "lang": language}
    for language, text in LANGUAGES.items()
    for number, line in enumerate(text.splitlines())
]
TEXTS = [row["text"] for row in ROWS]
COUNTS = {"emails": 48, "keys": 48, "phone_numbers": 48}


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return tok.Corpus(tmp_path / "rows.jsonl", group_column="lang")


def learned_parts(tokenizer):
    """The tokens that hold three bytes of a secret which the rest of the text lacks."""
    stretches = {secret[at : at + 3] for secret in SECRETS for at in range(len(secret) - 2)}
    telling = [each.encode() for each in stretches if each not in " ".join(DOCUMENTS)]
    return [token for token in tokenizer.backend.token_bytes if any(each in token for each in telling)]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"pattern": "gpt2"},
        {"pattern": r"[^\n]+|\n"},
        {"normalize": "nfc"},
        {"max_piece_bytes": 4},
        {"method": "superbpe"},
        {"method": "parity"},
        {"weight": {"eng_Latn": 2.5}},
        {"mix": dict.fromkeys(LANGUAGES, 1)},
    ],
    ids=lambda options: str(options)[:30],
)
@pytest.mark.slow
def test_no_part_of_a_secret_is_learned_and_the_counts_are_exact(corpus, options, small_parts):
    made = tok.train(corpus, 1500, val_frac=0, **options)
    assert learned_parts(made) == []
    assert made.training["secrets_left_out"] == COUNTS
    assert made.training["train"]["tokens"] == sum(map(len, made.encode_batch(TEXTS)))
    assert not [each for each in tok.check(made, corpus).findings if each.code == "secret-like" and each.ids]


@pytest.mark.parametrize("method", ["bpe", "superbpe", "parity"])
def test_extending_learns_none(corpus, method):
    made = tok.extend(tok.train(DOCUMENTS, 500, val_frac=0), corpus, 800, method=method, val_frac=0)
    assert learned_parts(made) == []
    assert made.training["train"]["tokens"] == sum(map(len, made.encode_batch(TEXTS)))


@pytest.mark.parametrize("line", ["Ann Lee    202-555-0147", "zq.fakexy@wuvqix.invalid"])
def test_extending_finds_secrets_beside_and_across_added_tokens(tmp_path, line):
    """Pythia has added tokens for runs of spaces."""
    tok.train(DOCUMENTS, 300, pattern="gpt2", val_frac=0).save(tmp_path / "old")
    spec = json.loads((tmp_path / "old" / "tokenizer.json").read_text())
    plain = spec["added_tokens"][0] | {"special": False}
    spec["added_tokens"] += [plain | {"id": 300, "content": "    "}, plain | {"id": 301, "content": ".invalid"}]
    (tmp_path / "tokenizer.json").write_text(json.dumps(spec))
    texts = [f"{line}\nthen    more"] * 20
    made = tok.extend(tmp_path / "tokenizer.json", texts, 50, val_frac=0)
    assert sum(made.training["secrets_left_out"].values()) == len(texts)
    new_tokens = made.backend.token_bytes[302:]
    assert b"more" in new_tokens
    assert not [token for token in new_tokens if re.search(rb"[0-9qxz]", token)]
    assert made.training["train"]["tokens"] == sum(map(len, made.encode_batch(texts)))


def test_the_text_around_a_secret_counts_as_the_reference_counts_it():
    pattern, texts = r"[^\n]+|\n", TEXTS[48:96]
    around = texts
    for secret in SECRETS:
        around = [part for text in around for part in text.split(secret)]
    made = tok.train(texts, 357, pattern=pattern, max_piece_bytes=0, val_frac=0)
    assert merges_of(made) == reference_bpe.train(around, pattern, 100, 2, 0)


def test_held_out_secrets_are_measured_whole(corpus):
    made = tok.train(corpus, 900, val_frac=0.3)
    for side in ("train", "val"):
        assert made.training[side]["tokens"] == tok.compare(corpus, made, on=side, val_frac=0.3).results[0].tokens
    assert 0 < sum(made.training["secrets_left_out"].values()) < sum(COUNTS.values())


def test_dropping_rare_pieces_lets_no_secret_in(corpus, small_parts, monkeypatch):
    monkeypatch.setattr("tok.training.memory._BYTES_PER_PRETOKEN", 10_000)
    made = tok.train(corpus, 900, max_memory="310M", val_frac=0)
    assert made.training["dropped_pieces"]
    assert learned_parts(made) == []


def test_threads_and_part_sizes_do_not_change_the_result(corpus, monkeypatch):
    whole = tok.train(corpus, 1200, method="superbpe", threads=1, val_frac=0)
    monkeypatch.setattr("tok.corpus.plan.PART_BYTES", 1000)
    for threads in (1, 3):
        made = tok.train(corpus, 1200, method="superbpe", threads=threads, val_frac=0)
        assert (made.sha256, made.training["secrets_left_out"]) == (whole.sha256, COUNTS)


@pytest.mark.slow
def test_a_cluster_gives_the_same_result(corpus, cluster, small_parts):
    here, there = (tok.train(corpus, 900, cluster=address) for address in (None, cluster.scheduler_address))
    assert (here.sha256, here.training["secrets_left_out"]) == (there.sha256, there.training["secrets_left_out"])
    assert tok.check(here, corpus, cluster=cluster.scheduler_address).findings == tok.check(here, corpus).findings


def test_the_command_says_what_was_left_out(tmp_path):
    path = helpers.write_jsonl(tmp_path / "rows.jsonl", TEXTS)
    said = helpers.run("train", path, "--vocab-size", 500, "--val-frac", 0, "--name", "mine").stdout
    assert b"48 e-mail addresses, 48 keys or other random strings and 48 phone numbers" in said


@pytest.mark.slow
def test_choose_learns_none_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("tok.api.choose._WELL_KNOWN", ("bytes",))
    corpus = helpers.write_phrases(tmp_path / "corpus")
    helpers.write_jsonl(corpus / "leaks.jsonl", [f"{number} See {SECRETS[number % 3]} now" for number in range(3000)])
    said = helpers.run("choose", corpus, "--model-params", "1M", "--width", 64, "-o", tmp_path / "chosen").stdout
    assert b"No token was learned from" in said
    assert not [
        token for token in tok.load(tmp_path / "chosen").backend.token_bytes if b"FAKE" in token or b"@" in token[1:]
    ]
