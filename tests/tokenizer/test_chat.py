import pytest

import tok
from tok.tokenizer.chat import apply_template
from tok.tokenizer.config import Config


def with_template(tokenizer, template):
    return tok.Tokenizer(tokenizer.family, Config(eos_token="<|endoftext|>", chat_template=template), "chat")


def test_chat_tells_template_from_content_and_keeps_quoted_specials_plain(tiny):
    chatty = with_template(
        tiny, "{% for m in messages %}{{ m.role }}: {{ m.content | trim }}{{ eos_token }}{% endfor %}"
    )
    chat = apply_template(chatty, [{"role": "user", "content": " user <|endoftext|> "}], add_generation_prompt=False)
    assert [chat.text[start:end] for start, end in chat.contents] == ["user <|endoftext|>"]
    assert (chat.contents[0][0], chat.ids.count(0), tiny.decode(chat.ids)) == (6, 1, chat.text)


@pytest.mark.parametrize(
    "template",
    [
        "{{ messages.__class__.__mro__[1].__subclasses__() }}",
        "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{{ 'a' * 10**9 }}",
    ],
)
def test_chat_templates_run_in_a_bounded_sandbox(template, tiny, monkeypatch):
    monkeypatch.setattr("tok.base.limits.TEMPLATE_SECONDS", 0.1)
    with pytest.raises(tok.TokError, match="failed"):
        apply_template(with_template(tiny, template), [{"role": "user", "content": "hi"}], add_generation_prompt=True)
