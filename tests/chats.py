"""Conversations, a tokenizer with templates that have no generation tags, and ways to read a chat export."""

import re
from functools import cache
from itertools import groupby

import pyarrow.parquet

import tok
from tests.helpers import DOCUMENTS
from tok.chat.encoder import ChatEncoder
from tok.chat.template import ChatTemplate
from tok.corpus.conversations.rows import read_conversation
from tok.options.chats import ChatOptions
from tok.tokenizer.config import Config

CHATML = (
    "{{ bos_token }}{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content | trim }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def row(*contents):
    return {"messages": [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(contents)]}


ROWS = [row(*DOCUMENTS[at : at + (4 if at % 3 else 2)]) for at in range(0, 240, 2)]


@cache
def _backend():
    return tok.train(DOCUMENTS, 900, special=["<|endoftext|>", "<s>", "<|im_start|>", "<|im_end|>"], val_frac=0).backend


def chatty(template=CHATML):
    return tok.Tokenizer(_backend(), Config("<s>", "<|im_end|>", "<|endoftext|>", chat_template=template), "chatty")


PLAIN = (
    "{% if tools %}<|im_start|>system\nTools: {{ tools | tojson }}<|im_end|>{% endif %}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n"
    "{% if m.reasoning_content %}<think>{{ m.reasoning_content }}</think>{% endif %}{{ m.content }}"
    "{% for c in m.tool_calls or [] %}CALL {{ c.function.name }} {{ c.function.arguments | tojson }}{% endfor %}"
    "<|im_end|>{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def call(name, arguments):
    return {"type": "function", "function": {"name": name, "arguments": arguments}}


def tool(name, **types):
    properties = {key: {"type": kind, "description": "Any"} for key, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": list(types)}
    return {"type": "function", "function": {"name": name, "description": "Does it", "parameters": parameters}}


def labelled(tokenizer, record, **options):
    template = ChatTemplate.of(tokenizer, ChatOptions(chat=True, **options))
    return ChatEncoder(tokenizer, template).labelled(read_conversation(record))


def export(folder, rows=ROWS, template=CHATML, **options):
    return tok.export(rows, chatty(template), folder, **{"chat": True, "format": "parquet", "val_frac": 0, **options})


def table(folder, side="train"):
    paths = sorted(folder.glob(f"shards/{side}-*"))
    return [each for path in paths for each in pyarrow.parquet.read_table(path).to_pylist()]


def learned(labels):
    return [chatty().decode(run) for is_on, run in groupby(labels, lambda label: label != -100) if is_on]


def marked(folder):
    """Each exported conversation in short: `role:text|` for a message, with what carries loss in brackets."""
    texts = []
    for each in table(folder):
        runs = groupby(zip(each["input_ids"], each["labels"], strict=True), lambda pair: pair[1] != -100)
        parts = ((is_on, chatty().decode([token for token, _ in run])) for is_on, run in runs)
        text = "".join(f"[{part}]" if is_on else part for is_on, part in parts)
        texts.append(re.sub(r"<\|im_start\|>(\w+)\n", r"\1:", text).replace("<|im_end|>", "|"))
    return texts
