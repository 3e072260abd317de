"""Conversations, and a tokenizer with a template that has no generation tags."""

from functools import cache

import tok
from tests.helpers import DOCUMENTS
from tok.tokenizer.config import Config

CHATML = (
    "{{ bos_token }}{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content | trim }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def row(*contents):
    return {"messages": [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(contents)]}


ROWS = [row(*DOCUMENTS[at : at + (4 if at % 3 else 2)]) for at in range(0, 240, 2)]


@cache
def _family():
    return tok.train(DOCUMENTS, 900, special=["<|endoftext|>", "<s>", "<|im_start|>", "<|im_end|>"], val_frac=0).family


def chatty(template=CHATML):
    return tok.Tokenizer(_family(), Config("<s>", "<|im_end|>", "<|endoftext|>", chat_template=template), "chatty")
