"""Every chat template that TRL ships, against transformers."""

import importlib.util
from pathlib import Path

import pytest
from transformers import AutoTokenizer

import tok
from tok.app.explore.token_data import of_chat
from tok.chat.template import ChatTemplate
from tok.tokenizer.config import Config

if not (TRL := importlib.util.find_spec("trl")):  # importing it would need torch
    pytest.skip("needs `pip install --no-deps trl`", allow_module_level=True)
TEMPLATES = sorted(Path(TRL.origin).with_name("chat_templates").glob("*.jinja"))
TURNS = [("system", "Be brief."), ("user", " Dzień dobry!\n"), ("assistant", "\nHello 🦊 "), ("user", "Why?")]
MESSAGES = [{"role": role, "content": content} for role, content in TURNS]
ROLES = dict.fromkeys(("bos_token", "eos_token"), "<|endoftext|>")


@pytest.fixture(scope="module")
def theirs(tiny, tmp_path_factory):
    return AutoTokenizer.from_pretrained(tiny.save(tmp_path_factory.mktemp("chat") / "tiny"), **ROLES)


def in_form_for(template, messages):
    """Some templates take a message's content only as a list of parts."""
    if template.dialect.content != "parts":
        return messages
    return [each | {"content": [{"type": "text", "text": each["content"]}]} for each in messages]


def test_there_are_templates_of_five_families():
    for backend in ("llama", "qwen", "gemma", "deepseek", "phi"):
        assert any(path.name.startswith(backend) for path in TEMPLATES)


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.stem)
def test_a_template_renders_as_in_transformers(path, tiny, theirs):
    template = path.read_text(encoding="utf-8")
    ours = tok.Tokenizer(tiny.backend, Config(**ROLES, chat_template=template), "chat")
    for messages, prompt in ((MESSAGES, True), (MESSAGES[1:3], False)):
        given = in_form_for(ChatTemplate.of(ours), messages)
        try:
            text = theirs.apply_chat_template(
                given, chat_template=template, add_generation_prompt=prompt, tokenize=False
            )
        except Exception:  # some refuse a system message
            with pytest.raises(tok.TokError):
                of_chat(ours, messages, add_generation_prompt=prompt)
            continue
        chat = of_chat(ours, messages, add_generation_prompt=prompt)
        assert (chat.text, chat.spans.ids) == (text, theirs.encode(text, add_special_tokens=False))
        assert chat.message_spans
        for start, end in chat.message_spans:
            assert any(chat.text[start:end] in message["content"] for message in messages)


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.stem)
def test_joining_a_template_to_another_changes_no_text(path, tiny, theirs):
    named = dict.fromkeys(("default", "tool_use"), path.read_text(encoding="utf-8"))
    config = Config.read({**ROLES, "chat_template": named}, tiny.backend.vocab, tiny.backend.special_tokens)
    ours = ChatTemplate.of(tok.Tokenizer(tiny.backend, config, "chat"))
    messages, compared = in_form_for(ours, MESSAGES[1:3]), 0
    for tools in (None, [{"type": "function", "function": {"name": "f", "description": "g", "parameters": {}}}]):
        try:
            text = theirs.apply_chat_template(messages, tools, chat_template=named["default"], tokenize=False)
        except Exception:
            continue
        assert ours.run(messages, tools=tools) == text
        compared += 1
    assert compared
