"""Masks found with a template's generation tags removed, against transformers' with them."""

import re

import numpy as np
import pytest
from transformers import AutoTokenizer

import tok
from tests import chats
from tests.helpers import DOCUMENTS
from tests.oracle.test_chat_templates import ROLES, TEMPLATES, in_form_for
from tok.chat.loss import mask_spans
from tok.chat.template import ChatTemplate
from tok.tokenizer.config import Config

TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})")
SOURCES = {path.stem: path.read_text(encoding="utf-8") for path in TEMPLATES}
TAGGED = [name for name, source in SOURCES.items() if TAG.search(re.sub(r"(?s)\{#.*?#\}", "", source))]
MARKER = r"<[|｜][^<>\s'\"{]+[|｜]>|<\|\w+>|<\w+\|>|<(?:start|end)_of_\w+>|</s>|\[/?[A-Z_]{4,}\]"
CALL = {"type": "function", "id": "abcdefghi", "function": {"name": "weather", "arguments": {"city": "Łódź"}}}
PARAMETERS = {"type": "object", "properties": {"city": {"type": "string", "description": "Where"}}, "required": []}
TOOLS = [{"type": "function", "function": {"name": "weather", "description": "Looks", "parameters": PARAMETERS}}]


def turns(*contents):
    return [{"role": ("user", "assistant")[index % 2], "content": each} for index, each in enumerate(contents)]


CONVERSATIONS = {
    "plain": (turns("Dzień dobry!", "Hello 🦊", "Hello", "Because."), None),
    "spaced": ([{"role": "system", "content": "Be brief."}, *turns(" Hi\n", "\nHello ", "Why?", " Because.\n")], None),
    "thinking": (turns("Hi", "<think>\nHm\n</think>\n\nHello", "Why?", "<think>\nSo\n</think>\n\nBecause."), None),
    "tools": (
        [
            *turns("Rain?"),
            {"role": "assistant", "content": "", "tool_calls": [CALL]},
            {"role": "tool", "name": "weather", "tool_call_id": "abcdefghi", "content": "Sunny"},
            {"role": "assistant", "content": "No."},
        ],
        TOOLS,
    ),
}


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    markers = sorted({"<|endoftext|>", *re.findall(MARKER, "".join(SOURCES.values()))})
    ours = tok.train(DOCUMENTS, 700 + len(markers), special=markers, val_frac=0)
    return ours, AutoTokenizer.from_pretrained(ours.save(tmp_path_factory.mktemp("masks") / "ours"), **ROLES)


def labelled(tokenizer, template, messages, tools):
    chatty = tok.Tokenizer(tokenizer.backend, Config(**ROLES, chat_template=template), "chat")
    return chats.labelled(chatty, {"messages": messages, "tools": tools}, allow_omissions=True)


def expected(theirs, template, messages, tools):
    options = {"tools": tools, "chat_template": template, "return_dict": True, "return_assistant_tokens_mask": True}
    try:
        return theirs.apply_chat_template(messages, **options)
    except Exception:  # some refuse a system message or tools
        return None


def differences(found, mask):
    """The text that only Tok labels, after a +, and that only the tags do, after a -."""
    sides = {"+": found.loss_mask & ~mask, "-": mask & ~found.loss_mask}
    return {sign + found.text[start:end] for sign, own in sides.items() for start, end in mask_spans(found.chars, own)}


HEADER = r"<assistant>|<\|(im_)?start\|>(assistant)?|assistant"
# Tok learns all that follows the template's own prompt, to the end of the turn. Where tags differ from that:
EXPLAINED = [
    # They take in some of the prompt, which the model is given and never writes.
    (r"laguna|muse_spark$|lfm2_2_5_v3|lfm3|nemotron|qwen3_[68]_v2|smollm3", rf"-({HEADER}|</?think>|\n)+"),
    # The prompt opens reasoning and the turn has none, so its closing tag stands in the prompt's place.
    (r"glm", r"-</think>"),
    # They leave out reasoning, or its closing tag, that follows the prompt.
    (r"deepseekv4_1|laguna|minicpmv4_7|qwen3_5_nothink", r"\+(<think>\n)?(Hm\n|So\n)?</think>\n*"),
    # After a tool's result it prints a header that its prompt lacks, so the model has to write it.
    (r"diffusion_gemma", r"\+<\|turn>model\n"),
    # They leave out the space after the prompt, which the model has to write.
    (r"mistral_v2", r"\+ "),
    # A line end between the prompt and the turn, or after the turn, falls on the other side.
    (r"minicpmv4_7|olmo3_think|qwen3_([568]|thinking)|tinyllama", r"[-+]\n"),
    # So does the space after its `</s>`.
    (r"llava_next", r"\+ "),
]


@pytest.mark.parametrize("name", TAGGED)
def test_masks_are_those_of_the_tags(name, pair):
    ours, theirs = pair
    template, untagged = (
        SOURCES[name],
        TAG.sub(lambda tag: f"{tag[1]}{'endif' if tag[2] else 'if true'}{tag[3]}", SOURCES[name]),
    )
    compiled = ChatTemplate.of(tok.Tokenizer(ours.backend, Config(**ROLES, chat_template=template), "chat"))
    compared = 0
    for messages, tools in CONVERSATIONS.values():
        if not (wanted := expected(theirs, template, in_form_for(compiled, messages), tools)):
            continue
        mask, text = np.array(wanted["assistant_masks"], bool), theirs.decode(wanted["input_ids"])
        if ("Łódź" if tools else "Because") not in text:  # it prints no tool calls, or takes another form
            continue
        tagged, found = (labelled(ours, each, messages, tools) for each in (template, untagged))
        assert tagged.ids == found.ids == wanted["input_ids"]
        assert differences(tagged, mask) == set()
        known = [difference for names, difference in EXPLAINED if re.match(names, name)]
        assert [each for each in differences(found, mask) if not any(re.fullmatch(one, each) for one in known)] == []
        compared += 1
    assert compared
