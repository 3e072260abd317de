"""A conversation with tools and reasoning, through the chatml-tools preset, a chat export and transformers."""

import json

import pyarrow.parquet as pq
import pytest
from transformers import AutoTokenizer

import tok
from tests.helpers import DOCUMENTS

TOOLS = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]
CALLS = [
    {"type": "function", "function": {"name": "weather", "arguments": {"city": city}}} for city in ("Łódź", "Rome")
]
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Where is it dry?"},
    {"role": "assistant", "content": "", "reasoning_content": "I must look.", "tool_calls": CALLS},
    {"role": "tool", "content": "Rain"},
    {"role": "tool", "content": "Sun"},
    {"role": "assistant", "content": "In Rome.", "reasoning_content": "Sun is dry."},
    {"role": "user", "content": "Thanks."},
    {"role": "assistant", "content": "Gladly."},
]
ANSWERS = [
    "<think>\nI must look.\n</think>\n"
    '<tool_call>\n{"name": "weather", "arguments": {"city": "Łódź"}}\n</tool_call>\n'
    '<tool_call>\n{"name": "weather", "arguments": {"city": "Rome"}}\n</tool_call>',
    "<think>\nSun is dry.\n</think>\nIn Rome.",
    "Gladly.",
]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    ours = tok.train(DOCUMENTS, 700, pattern="qwen35", preset="chatml-tools", val_frac=0)
    return ours, AutoTokenizer.from_pretrained(ours.save(tmp_path_factory.mktemp("preset") / "ours"))


def exported(tokenizer, folder, messages=MESSAGES, **options):
    """Return the conversation's ids, and those of them that carry loss."""
    (folder / "chats.jsonl").write_text(json.dumps({"messages": messages, "tools": TOOLS}))
    tok.export(folder / "chats.jsonl", tokenizer, folder / "out", chat=True, format="parquet", val_frac=0, **options)
    [row] = pq.read_table(next((folder / "out").rglob("*.parquet"))).to_pylist()
    return row["input_ids"], [label for label in row["labels"] if label != -100]


def test_the_export_is_what_transformers_renders_and_its_markers_survive_decoding(pair, tmp_path):
    ours, theirs = pair
    ids, with_loss = exported(ours, tmp_path)
    expected = theirs.apply_chat_template(MESSAGES, tools=TOOLS, return_dict=True, return_assistant_tokens_mask=True)
    assert ids == expected["input_ids"]
    assert with_loss == [token for token, has_loss in zip(ids, expected["assistant_masks"], strict=True) if has_loss]
    assert theirs.decode(with_loss) == "".join(f"{answer}<|im_end|>" for answer in ANSWERS)
    assert theirs.decode(with_loss, skip_special_tokens=True) == "".join(ANSWERS)
    text = theirs.decode(ids, skip_special_tokens=True)
    assert "<tool_response>\nRain\n</tool_response>" in text
    assert json.dumps(TOOLS[0]) in text
    assert "<|im_" not in text


def test_only_the_last_turn_can_carry_loss(pair, tmp_path):
    ours, theirs = pair
    assert theirs.decode(exported(ours, tmp_path, train_on="last")[1]) == "Gladly.<|im_end|>"


def test_each_prompt_is_a_prefix_of_the_whole_conversation(pair):
    _, theirs = pair
    whole = theirs.apply_chat_template(MESSAGES, tools=TOOLS, tokenize=False)
    for turn in (2, 5, 7):
        prompt = theirs.apply_chat_template(MESSAGES[:turn], tools=TOOLS, tokenize=False, add_generation_prompt=True)
        assert whole.startswith(prompt)


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        (0, "0"),
        (False, "false"),
        ([], "[]"),
        ([{"type": "rain"}, 2], '[{"type": "rain"}, 2]'),
        ({"mm": 2}, '{"mm": 2}'),
        ([{"type": "text", "text": "Rain"}], "Rain"),
    ],
)
def test_a_tools_result_may_be_any_json(pair, tmp_path, result, shown):
    ours, theirs = pair
    messages = [*MESSAGES[:3], {"role": "tool", "content": result}, *MESSAGES[4:]]
    ids, _ = exported(ours, tmp_path, messages)
    assert f"<tool_response>\n{shown}\n</tool_response>" in theirs.decode(ids)
    assert ids == theirs.apply_chat_template(messages, tools=TOOLS, return_dict=True)["input_ids"]
