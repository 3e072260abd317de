"""Rows of every form, through an export. The expected texts are written out, with what carries loss in brackets."""

import datetime
import json

import datasets
import pandas
import pyarrow.parquet
import pytest

import tok
from tests import conversations, helpers
from tests.chats import PLAIN, assistant, call, chatty, export, marked, tool, user
from tok.chat.encoder import ChatEncoder
from tok.chat.template import ChatTemplate

RETRY = [user("2+2?"), assistant("Five."), user("Again."), assistant("Four.")]
LAST_ONLY = "user:2+2?|assistant:Five.|user:Again.|assistant:[Four.|]"
BOTH = "user:2+2?|assistant:[Five.|]user:Again.|assistant:[Four.|]"
ONE = "user:2+2?|assistant:[Four.|]"
ADD = {"name": "add", "arguments": {"a": 1, "b": 2}}
ADD_AS_TEXT = {"name": "add", "arguments": '{"a":1,"b":2}'}
CALLED = 'user:Add.|assistant:[CALL add {"a": 1, "b": 2}|]tool:3|assistant:[Three.|]'


def retry(**marks):
    return {"messages": [RETRY[0], RETRY[1] | marks, *RETRY[2:]]}


def sharegpt(*turns):
    return [{"from": who, "value": value} for who, value in turns]


def calling(turn, role="tool"):
    return {"messages": [user("Add."), turn, {"role": role, "content": "3"}, assistant("Three.")]}


def tool_call(name, **fields):
    return {"role": "tool_call", "content": json.dumps({"name": name, "arguments": {}}), **fields}


def parts(key, *texts):
    return [{"type": "text", key: text} for text in texts]


READ = {
    "weight 0": (retry(weight=0), LAST_ONLY),
    "weight 1": (retry(weight=1), BOTH),
    "train false": (retry(train=False), LAST_ONLY),
    "loss_weight 0": (retry(loss_weight=0.0), LAST_ONLY),
    "loss_scale 0": (retry(loss_scale=0.0), LAST_ONLY),
    "masked": (retry(masked=True), LAST_ONLY),
    "every part off": (retry(content=[{"type": "text", "text": "Five.", "train": False}]), LAST_ONLY),
    "one part off": (
        {"messages": [user("2+2?"), assistant([{"text": "Five.", "weight": 0}, {"text": " Four."}])]},
        "user:2+2?|assistant:Five.[ Four.|]",
    ),
    "train_detail": (
        {
            "messages": [
                user("?"),
                assistant("a b c", train_detail=[{"begin_offset": 1, "end_offset": 2, "train": True}]),
            ]
        },
        "user:?|assistant:a[ b] c[|]",
    ),
    "a user's turn with loss": ({"messages": [user("2+2?", train=True), RETRY[3]]}, "user:[2+2?]|assistant:[Four.|]"),
    "prompt with an answer": ({"prompt": RETRY[:3], "completion": RETRY[3:]}, LAST_ONLY),
    "prompt, chosen": ({"prompt": RETRY[:3], "chosen": RETRY[3:], "rejected": [assistant("No.")]}, LAST_ONLY),
    "chosen as text": ({"prompt": "2+2?", "chosen": "Four.", "rejected": "Five."}, ONE),
    "two conversations": ({"chosen": RETRY, "rejected": [*RETRY[:3], assistant("No.")]}, LAST_ONLY),
    "two that part early": ({"chosen": RETRY, "rejected": [RETRY[0], assistant("No.")]}, BOTH),
    "prompt beside two": ({"prompt": "2+2?", "chosen": RETRY, "rejected": RETRY, "messages": RETRY}, LAST_ONLY),
    "ShareGPT's chosen": (
        {
            "conversations": sharegpt(("human", "2+2?"), ("gpt", "Five."), ("human", "Again.")),
            "chosen": {"from": "gpt", "value": "Four."},
            "rejected": {"from": "gpt", "value": "No."},
        },
        LAST_ONLY,
    ),
    "OpenAI's preference": (
        {"input": {"messages": RETRY[:3]}, "preferred_output": RETRY[3:], "non_preferred_output": [assistant("No.")]},
        LAST_ONLY,
    ),
    "messages, then a response": ({"messages": RETRY[:3], "response": "Four."}, LAST_ONLY),
    "messages beside a rejected answer": ({"messages": RETRY, "rejected_response": "No."}, LAST_ONLY),
    "messages beside rejected ones": ({"messages": RETRY, "rejected_messages": [*RETRY[:3], RETRY[1]]}, LAST_ONLY),
    "query": ({"query": "Again.", "response": "Four.", "history": [["2+2?", "Five."]]}, BOTH),
    "exchanges": (
        {"conversation": [{"human": "2+2?", "assistant": "Five."}, {"human": "Again.", "assistant": "Four."}]},
        BOTH,
    ),
    "a good example": ({"messages": RETRY, "label": True}, LAST_ONLY),
    "history": ({"instruction": "Again.", "input": "", "output": "Four.", "history": [["2+2?", "Five."]]}, BOTH),
    "names in capitals": ({"Prompt": "2+2?", "Completion": "Four."}, ONE),
    "a space in a name": ({"instruction": "Add", "input ": "2, 2", "output": "4"}, "user:Add\n\n2, 2|assistant:[4|]"),
    "context": ({"instruction": "Add", "context": "2, 2", "response": "4"}, "user:Add\n\n2, 2|assistant:[4|]"),
    "response": ({"instruction": "2+2?", "response": "Four."}, ONE),
    "system_prompt": ({"system_prompt": "Hm.", "question": "2+2?", "response": "Four."}, f"system:Hm.|{ONE}"),
    "an answer that spells messages": (
        {"prompt": "Write one.", "completion": json.dumps([user("Hi")])},
        'user:Write one.|assistant:[[{"role": "user", "content": "Hi"}]|]',
    ),
    "parts": ({"messages": [user(parts("text", "2+", "2?")), assistant(parts("text", "Four."))]}, ONE),
    "parts with values": ({"messages": [user(parts("value", "2+2?")), assistant(parts("value", "Four."))]}, ONE),
    "role model": ({"messages": [user("2+2?"), {"role": "model", "content": "Four."}]}, ONE),
    "arguments as text": (calling(assistant(None, tool_calls=[{"id": "c", "function": ADD_AS_TEXT}])), CALLED),
    "arguments encoded twice": (calling(assistant("", tool_calls=[call("add", json.dumps('{"a":1,"b":2}'))])), CALLED),
    "function_call": (calling(assistant(None, function_call=ADD_AS_TEXT), "function"), CALLED),
    "function_call as a role": (calling({"from": "function_call", "value": json.dumps(ADD)}, "observation"), CALLED),
    "tool_call as a role": (calling({"role": "tool_call", "content": json.dumps(ADD)}, "tool_response"), CALLED),
    "a message for each call of a turn": (
        {"messages": [user("?"), assistant("So."), tool_call("f"), tool_call("g"), user("!"), tool_call("h")]},
        "user:?|assistant:[So.CALL f {}CALL g {}|]user:!|assistant:[CALL h {}|]",
    ),
    "the first call's mark is its turn's": (
        {"messages": [user("?"), tool_call("f", loss=False), tool_call("g"), user("!"), assistant("So.")]},
        "user:?|assistant:CALL f {}CALL g {}|user:!|assistant:[So.|]",
    ),
    "results as parts of the user's message": (
        {
            "messages": [
                user("Add."),
                assistant([{"type": "tool_use", "id": "c", "name": "add", "input": ADD["arguments"]}]),
                user([{"type": "tool_result", "tool_use_id": "c", "content": parts("text", "3")}, *parts("text", "?")]),
                assistant("Three."),
            ]
        },
        CALLED.replace("tool:3|", "tool:3|user:?|"),
    ),
    "calls in Python": (calling(assistant(None, function_calls="add(a=1, b=2)"), "environment"), CALLED),
    "a null that is meant": (
        {"messages": [user("?"), assistant("", tool_calls=[call("f", {"a": None})])]},
        'user:?|assistant:[CALL f {"a": null}|]',
    ),
    "functions": (
        {"messages": [RETRY[0], RETRY[3]], "functions": [{"name": "f"}]},
        'system:Tools: [{"type": "function", "function": {"name": "f"}}]|' + ONE,
    ),
    **{
        name: ({"messages": [user("?"), assistant("4", **{name: "Hm"})]}, "user:?|assistant:[<think>Hm</think>4|]")
        for name in ("reasoning", "thinking", "reasoning_content")
    },
}


@pytest.mark.parametrize(("row", "expected"), READ.values(), ids=READ)
def test_a_row_is_trained_as_it_was_meant(row, expected, tmp_path):
    export(tmp_path, [row], PLAIN)
    assert marked(tmp_path) == [expected]


REFUSED = {
    "weight 0.5": (retry(weight=0.5), "message 2 has `weight` 0.5"),
    "loss_scale 2": (retry(loss_scale=2.0), "message 2 has `loss_scale` 2.0"),
    "loss on a turn's words and not its call": (
        {"messages": [user("?"), assistant("So."), tool_call("f", loss=False)]},
        "message 3 is a call in the turn before it",
    ),
    "a row's weight": (retry() | {"weight": 0.5}, "column 'weight' is 0.5"),
    "label 0": (retry() | {"label": 0}, "may be a class"),
    "images": (retry() | {"images": ["a.png"]}, "column 'images' holds image data"),
    "an audio part": (retry(content=[{"type": "input_audio", "input_audio": {}}]), "message 2, .* audio data"),
    "choices": ({"question": "?", "choices": ["a", "b"], "answer": "a"}, "column 'choices' is part of the question"),
    "no prompt": ({"chosen": "Human: Hi", "rejected": "Human: Ho"}, "no prompt beside it"),
    "odd history": ({"instruction": "?", "output": "!", "history": ["a"]}, "pairs of prompt and answer"),
    "broken arguments": (retry(tool_calls=[call("f", '{"a": ')]), "call to 'f' are not a JSON object"),
    "a date in arguments": (retry(tool_calls=[call("f", {"a": datetime.date(2020, 1, 2)})]), "as JSON text"),
    "calls that are no calls": (retry(function_calls="add 1 and 2"), "should be calls such as"),
    "an unknown role": (retry(role="bot"), 'Message 2 has the unknown role \'bot\'. .* `role={"bot": "ROLE"}`'),
    "a variable of Tok's": (retry() | {"chat_template_kwargs": {"messages": [1]}}, "sets 'messages'"),
}


@pytest.mark.parametrize(("row", "message"), REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_honoured_stops_at_its_row(row, message, tmp_path):
    with pytest.raises(tok.TokError, match=f"row 2: .*{message}"):
        export(tmp_path, [retry(), row], PLAIN)


def test_a_table_with_other_columns_is_told_which_make_a_conversation(tmp_path):
    (path := tmp_path / "rows.csv").write_text("ask,reply\na,b\n")
    with pytest.raises(tok.TokError, match=r"needs the columns messages, .* has: ask, reply"):
        export(tmp_path / "out", path, PLAIN)


def test_a_repositorys_test_data_is_not_counted_as_conversations(tmp_path):
    whole = {
        "a.py": "pass",
        "cases.json": '[{"input": "a", "output": "b", "why": "c"}, {"input": "d", "output": "e"}]',
        "quiz.csv": "question,answer,hint\nWhy?,So.,Think.\n",
    }
    for name, text in {**whole, "alpaca.csv": "instruction,output\nab,cd\n"}.items():
        (tmp_path / name).write_bytes(text.encode())
    assert tok.count(tmp_path, "bytes").results[0].tokens == len("".join(whole.values()) + "ab\n\ncd")


def test_those_rows_are_still_text_without_a_template():
    assert helpers.read([retry(weight=0.5, role="bot") | {"images": ["a.png"]}]) == ["2+2?\n\nFive.\n\nAgain.\n\nFour."]


@pytest.mark.parametrize("label", [{"label": False}, {"label": "FALSE"}, {"kto_tag": False}, {"weight": 0}])
def test_a_bad_example_is_skipped_and_counted(label, tmp_path):
    manifest = export(tmp_path, [retry() | label, retry()], PLAIN)
    assert (marked(tmp_path), manifest.skipped.counts) == ([BOTH], {"answer labelled as bad": 1})


def test_a_role_can_be_mapped_and_the_last_turn_chosen(tmp_path):
    export(tmp_path / "mapped", [retry(role="bot")], PLAIN, role={"bot": "assistant"})
    rows = [retry(), {"messages": [*RETRY[:3], RETRY[3] | {"weight": 0}]}]
    manifest = export(tmp_path / "last", rows, PLAIN, train_on="last")
    assert (marked(tmp_path / "mapped"), marked(tmp_path / "last")) == ([BOTH], [LAST_ONLY])
    assert manifest.skipped.counts == {"conversation with no token to learn": 1}
    with pytest.raises(tok.TokError, match="`role` maps 'bot' to 'asistant'"):
        export(tmp_path, [retry()], PLAIN, role={"bot": "asistant"})


def test_each_unused_field_is_named_once(tmp_path):
    messages = [user("2+2?", name="Ann", sent=datetime.date(2020, 1, 2)), assistant("Four.", mood="glad")]
    row = {"id": 7, "chosen": messages, "rejected": [assistant("No.")], "chat_template_kwargs": {"a": 1}, "empty": None}
    template = PLAIN.replace("{{ m.content }}", "{{ m.mood }}{{ m.content }}")
    unused = [
        "column 'id'",
        "column 'rejected'",
        "message field 'name'",
        "message field 'sent'",
        "template variable 'a'",
    ]
    expected = {f"Rows whose {name} is not used": 2 for name in unused}
    assert export(tmp_path, [row, row], template).skipped.notes == expected
    assert tok.count([row, row], chatty(template), chat=True).skipped.notes == expected


CALLS = [
    {"messages": [user("Go."), assistant("", tool_calls=[call(name, given)])], "tools": [tool(name, **types)]}
    for name, given, types in [
        ("weather", {"days": 2}, {"days": "integer"}),
        ("define", {"word": "fjord"}, {"word": "string"}),
    ]
]


def test_nulls_that_a_table_adds_are_not_learned(tmp_path):
    pyarrow.parquet.write_table(padded := conversations.arrow_table(CALLS), tmp_path / "rows.parquet")
    helpers.write_jsonl(tmp_path / "padded.jsonl", padded.to_pylist())
    export(tmp_path / "clean", CALLS, PLAIN)
    for number, corpus in enumerate([tmp_path / "rows.parquet", tmp_path / "padded.jsonl", padded.to_pandas()]):
        export(tmp_path / str(number), corpus, PLAIN)
        assert marked(tmp_path / str(number)) == marked(tmp_path / "clean")
    assert "null" not in "".join(marked(tmp_path / "clean"))


@pytest.mark.skipif(not hasattr(datasets, "Json"), reason="needs the Json feature of datasets")
def test_the_json_feature_gives_the_rows_that_it_came_from(tmp_path, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    rows = [
        *CALLS,
        {"messages": [user("3"), assistant("", tool_calls=[call("f", {"a": None, "b": 1.0})])], "tools": []},
    ]
    features = datasets.Features({name: datasets.List(datasets.Json()) for name in ("messages", "tools")})
    (folder := tmp_path / "hub").mkdir()
    datasets.Dataset.from_list(rows, features).to_parquet(folder / "train.parquet")
    export(tmp_path / "clean", rows, PLAIN)
    corpora = [folder / "train.parquet", pandas.read_parquet(folder / "train.parquet"), tok.Corpus(dataset=str(folder))]
    for number, corpus in enumerate(corpora):
        export(tmp_path / str(number), corpus, PLAIN)
        assert marked(tmp_path / str(number)) == marked(tmp_path / "clean")


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.slow
def test_every_form_in_every_container_gives_the_same_ids_and_labels(seed, tmp_path):
    encoder = ChatEncoder(chatty(PLAIN), ChatTemplate.of(chatty(PLAIN)))
    for original, readings in conversations.read_everywhere(seed, tmp_path):
        tools = original["tools"]
        turns = [(f"<|im_start|>system\nTools: {json.dumps(tools)}<|im_end|>", False)] if tools else []
        for index, message in enumerate(original["messages"]):
            words = f"<think>{message['reasoning_content']}</think>" if "reasoning_content" in message else ""
            words += message.get("content", "")
            for function in (each["function"] for each in message.get("tool_calls", [])):
                words += f"CALL {function['name']} {json.dumps(function['arguments'], ensure_ascii=False)}"
            has_loss = message["role"] == "assistant" and index not in original["off"]
            turns += [(f"<|im_start|>{message['role']}\n", False), (f"{words}<|im_end|>", has_loss)]
        expected = "".join(text for text, _ in turns), "".join(text for text, has_loss in turns if has_loss)
        for where, conversation in readings.items():
            found = encoder.labelled(conversation)
            with_loss = [token for token, is_on in zip(found.ids, found.loss_mask, strict=True) if is_on]
            assert (chatty().decode(found.ids), chatty().decode(with_loss)) == expected, where
