"""Seeded conversations, written in every form and container that can hold them."""

import io
import json
import random

import datasets
import pandas
import pyarrow.json
import pyarrow.parquet

from tests.chats import assistant, call, tool, user
from tok.api.corpora import as_corpus
from tok.corpus.plan import make_plan

TOOLS = [tool("weather", city="string", days="integer"), tool("define", word="string")]
WORDS = ["Łódź", "rain", "🦊", 'a "b"', "x\\y", "4", "two\nlines", "<b>", "null", "1, 2", "=1+1"]


def random_conversation(dice, *, tools, reasoning, excluded):
    """In the form that most templates expect, and whether each message is trained on."""

    def text():
        return " ".join(["So", *dice.choices(WORDS, k=dice.randint(1, 3))])

    messages = [{"role": "system", "content": text()}] if dice.random() < 0.3 else []
    for _ in range(dice.randint(2, 3)):
        messages.append(user(text()))
        if tools and dice.random() < 0.7:
            calls = [call("weather", {"city": text(), "days": dice.randint(1, 9)}), call("define", {"word": text()})]
            chosen = dice.choice(calls)
            result = {"role": "tool", "name": chosen["function"]["name"], "content": text()}
            messages += [{"role": "assistant", "tool_calls": [chosen]}, result]
        messages.append(assistant(text(), **({"reasoning_content": text()} if reasoning else {})))
    answers = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    off = {"none": [], "some": dice.sample(answers[:-1], 1), "all but the last": answers[:-1]}[excluded]
    return {"messages": messages, "tools": TOOLS if tools else None, "off": set(off)}


def conversations(seed):
    dice = random.Random(seed)
    kinds = [(0, 0, "none"), (0, 0, "all but the last"), (0, 1, "some"), (1, 0, "some"), (1, 1, "all but the last")]
    return [random_conversation(dice, tools=a, reasoning=b, excluded=c) for a, b, c in kinds]


def _each(conversation, write):
    return [
        write(dict(message), index not in conversation["off"]) for index, message in enumerate(conversation["messages"])
    ]


def _functions(conversation):
    return conversation["tools"] and [each["function"] for each in conversation["tools"]]


def _as_text(function):
    return {"name": function["name"], "arguments": json.dumps(function["arguments"], ensure_ascii=False)}


def transformers_form(conversation):
    messages = _each(conversation, lambda message, is_on: message | ({} if is_on else {"weight": 0}))
    return {"messages": messages, "tools": conversation["tools"]}


def openai(conversation):
    def write(message, is_on):
        if message["role"] == "assistant":
            message |= {
                "weight": int(is_on),
                "content": message.get("content"),
                "reasoning": message.pop("reasoning_content", None),
            }
        if "tool_calls" in message:
            message["tool_calls"] = [{"type": "function", "function": _as_text(message["tool_calls"][0]["function"])}]
        return message

    return {"messages": _each(conversation, write), "tools": conversation["tools"]}


def old_openai(conversation):
    def write(message, is_on):
        if "tool_calls" in message:
            message["function_call"] = _as_text(message.pop("tool_calls")[0]["function"])
        role = "function" if message["role"] == "tool" else message["role"]
        return message | {"role": role} | ({} if is_on else {"weight": 0})

    return {"messages": _each(conversation, write), "functions": _functions(conversation)}


def sharegpt(conversation):
    def write(message, is_on):
        who = {"user": "human", "assistant": "gpt", "tool": "observation", "system": "system"}[message["role"]]
        turn = {"from": who, "value": message.get("content"), "thinking": message.get("reasoning_content")}
        if "tool_calls" in message:
            turn = {"from": "function_call", "value": json.dumps(message["tool_calls"][0]["function"])}
        return turn | ({} if is_on else {"train": False})

    turns = _each(conversation, write)
    system = turns.pop(0)["value"] if turns[0]["from"] == "system" else ""
    return {
        "conversations": turns,
        "system": system,
        "tools": conversation["tools"] and json.dumps(_functions(conversation)),
    }


def llama_factory_parts(conversation):
    def write(message, is_on):
        parts = {"reasoning": message.get("reasoning_content"), "text": message.get("content")}
        if "tool_calls" in message:
            parts["tool_call"] = json.dumps(message["tool_calls"][0]["function"])
        content = [{"type": kind, "value": value} for kind, value in parts.items() if value]
        return {
            "role": message["role"],
            "content": content,
            "loss_weight": float(is_on and message["role"] == "assistant"),
        }

    return {
        "messages": _each(conversation, write),
        "tools": conversation["tools"] and json.dumps(conversation["tools"]),
    }


def _trains_on_the_last(conversation):
    answers = [index for index, message in enumerate(conversation["messages"]) if message["role"] == "assistant"]
    return conversation["off"] == set(answers[:-1])


def prompt_completion(conversation):
    *prompt, answer = conversation["messages"]
    return _trains_on_the_last(conversation) and {
        "prompt": prompt,
        "completion": [answer],
        "tools": conversation["tools"],
    }


def preference(conversation):
    *prompt, answer = conversation["messages"]
    row = {"prompt": prompt, "chosen": [answer], "rejected": [assistant("No.")], "tools": conversation["tools"]}
    return _trains_on_the_last(conversation) and row


def whole_preference(conversation):
    messages = conversation["messages"]
    row = {"chosen": messages, "rejected": [*messages[:-1], assistant("No.")], "tools": conversation["tools"]}
    return _trains_on_the_last(conversation) and row


def kto(conversation):
    row = {"messages": conversation["messages"], "label": True, "tools": conversation["tools"]}
    return _trains_on_the_last(conversation) and row


def alpaca(conversation):
    messages = conversation["messages"]
    if conversation["tools"] or conversation["off"] or "reasoning_content" in messages[-1]:
        return None
    system, texts = messages[0]["role"] == "system", [message["content"] for message in messages]
    *history, (instruction, output) = zip(texts[system::2], texts[system + 1 :: 2], strict=True)
    row = {"instruction": instruction, "input": "", "output": output, "history": list(map(list, history))}
    return row | {"system": texts[0] if system else None}


FORMS = [
    transformers_form,
    openai,
    old_openai,
    sharegpt,
    llama_factory_parts,
    prompt_completion,
    preference,
    whole_preference,
    kto,
    alpaca,
]


def arrow_table(rows):
    """Through JSON, since older versions of pyarrow sort the keys of Python's dicts."""
    return pyarrow.json.read_json(io.BytesIO("\n".join(map(json.dumps, rows)).encode()))


def containers(rows, folder):
    """The same rows as corpora, by the name of their container."""
    folder.mkdir()
    (folder / "a.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    (folder / "a.json").write_text(json.dumps(rows, indent=2), encoding="utf-8")
    frame = pandas.DataFrame(rows)
    frame.map(lambda cell: json.dumps(cell) if isinstance(cell, list) else cell).to_csv(folder / "a.csv", index=False)
    frame.to_csv(folder / "as-python.csv", index=False)
    pyarrow.parquet.write_table(arrow_table(rows), folder / "a.parquet")
    made = {path.name: path for path in sorted(folder.iterdir())}
    made |= {"list": rows, "DataFrame": frame, "DataFrame of Parquet": pandas.read_parquet(folder / "a.parquet")}
    made["Dataset"] = datasets.Dataset(arrow_table(rows))
    if hasattr(datasets, "Json"):
        made["Dataset with Json"] = with_json = datasets.Dataset.from_list(rows, on_mixed_types="use_json")
        with_json.to_parquet(folder / "json.parquet")
        made["json.parquet"] = folder / "json.parquet"
    return made


def read_everywhere(seed, folder):
    """For each conversation, what Tok reads from each form in each container."""
    originals = conversations(seed)
    readings = [{} for _ in originals]
    for form in FORMS:
        rows = {index: row for index, each in enumerate(originals) if (row := form(each))}
        for name, corpus in containers(list(rows.values()), folder / form.__name__).items():
            documents = make_plan(as_corpus(corpus), chat=True).documents()
            for index, document in zip(rows, documents, strict=True):
                readings[index][f"{form.__name__} in {name}"] = document.conversation
    return list(zip(originals, readings, strict=True))
