import csv
import io
from functools import cache

import pytest
from hypothesis import example, given

import tok
from tests import helpers
from tests.helpers import real
from tok.analysis.token_spelling import readable, unescaped
from tok.analysis.vocab import token_table
from tok.app.explore import token_data
from tok.app.logic.merge_tree import merge_tree
from tok.app.vocabulary import listing_data
from tok.base.pasted_ids import parse_ids

GPT2, BERT, T5 = "openai-community/gpt2", "google-bert/bert-base-uncased", "google-t5/t5-small"
XLMR, PIECES = "FacebookAI/xlm-roberta-base", "a SentencePiece model with bytes"


@cache
def opened(name):
    if name == PIECES:
        return tok.load(helpers.packaged("mistral_common", "data/tokenizer.model.v1"))
    return real(name)


@cache
def table(name):
    return token_table.table(opened(name))


@given(helpers.texts)
@example("␣ \\x00\x00\\\u3164↵")
def test_a_spelling_can_be_read_back(text):
    assert not text or unescaped(readable(text.encode())) == text


def test_lookalikes_differ_and_nothing_is_blank():
    assert len({readable(data) for data in (b"\xa0", "\xa0".encode(), rb"\xa0", b" ", "␣".encode())}) == 5
    assert [readable(text.encode()) for text in ("", "\u3164", "\ufe0f")] == [r"\empty", r"\u3164", r"\ufe0f"]


@pytest.mark.parametrize("name", [GPT2, BERT, T5, PIECES])
def test_all_views_spell_a_token_alike_and_no_two_the_same(name):
    tokens = table(name).set_index("id")["token"]
    assert tokens.is_unique
    frame = token_data.of_text(opened(name), "The unhugging\n\\ żółć 🦊").to_frame()
    assert frame["token"].tolist() == tokens[frame["id"]].tolist()
    for token_id in frame["id"].tolist():
        tree = merge_tree(opened(name), token_id)
        assert tree.text == tokens[token_id] if name == GPT2 else tree is None


@pytest.mark.parametrize(
    ("name", "query", "spelling"),
    [
        *((GPT2, query, "Ġthe") for query in ("Ġthe", "␣the", " the")),
        (GPT2, r"\xa0", "ł"),
        (GPT2, r"\xa0", "Âł"),
        (GPT2, r"\u00a0", "Âł"),
        (GPT2, "Ã©e", "Ã©e"),
        (GPT2, r"\\", "\\"),
        (BERT, "##ing", "##ing"),
        (T5, "␣the", "▁the"),
        (XLMR, "▁proszę", "▁proszę"),
        *((PIECES, query, "<0x0A>") for query in ("<0x0A>", "↵", r"\n")),
        (PIECES, "▁the", "▁the"),
    ],
)
@pytest.mark.parametrize("by", ["text", "regex"])
def test_search_takes_any_spelling(name, query, spelling, by):
    assert opened(name).token_to_id(spelling) in token_table.search(table(name), query, by)["id"].tolist()


def test_a_search_is_in_one_spelling_with_the_exact_token_first():
    continuing = {token_id for spelling, token_id in real(BERT).backend.vocab.items() if spelling.startswith("##")}
    assert set(token_table.search(table(BERT), "^##", "regex")["id"]) == continuing
    assert 262 not in token_table.search(table(GPT2), r"^\w+$", "regex")["id"].tolist()  # Ġthe
    assert token_table.search(table(GPT2), "Ġthe")["id"].iloc[0] == 262
    assert token_table.search(table(GPT2), "no such token").empty


def test_the_csv_has_no_formula_and_exact_bytes():
    found = token_table.search(table(GPT2), "[12, 29001]", "id")
    rows = list(csv.DictReader(io.StringIO(listing_data.as_csv(found).decode("utf-8-sig"))))
    assert [bytes.fromhex(row["hex"]) for row in rows] == [b"-", b"'-"]
    assert not any(cell.startswith("-") for row in rows for cell in row.values())


def test_a_letter_that_loses_its_mark_is_changed():
    assert token_data.of_text(real(BERT), "है हैं हे ह").page(0, with_pretokens=False)["changed"] == [0, 1, 2]


@pytest.mark.parametrize(
    "typed",
    [
        "[1, 2]",
        "tensor([[1, 2]], device='cuda:0')",
        "tensor([1, 2], device='cuda:3', dtype=torch.int32)",
        "array([1, 2], shape=(2,), dtype=int32)",
        "[np.int64(1), np.int64(2)]",
        "<tf.Tensor: shape=(1, 2), dtype=int32, numpy=array([[1, 2]], dtype=int32)>",
        "{'input_ids': [1, 2], 'attention_mask': [3, 4]}",
        '{"token_type_ids": [0, 0], "input_ids": [1,\n 2]}',
        "{'input_ids': tensor([[1, 2]], device='cuda:0'), 'attention_mask': tensor([[5, 5]], device='cuda:0')}",
    ],
)
def test_ids_are_taken_as_programs_print_them(typed, tiny):
    assert parse_ids(typed) == token_table.search(token_table.table(tiny), typed, "id")["id"].tolist() == [1, 2]


@pytest.mark.parametrize(
    "typed", ["torch.Size([1, 2])", "tensor([1, ..., 2])", "{'attention_mask': [1]}", "[1.5]", "cuda:0", "1-2", "n=3"]
)
def test_other_numbers_are_not_ids(typed):
    with pytest.raises(tok.TokError):
        parse_ids(typed)
