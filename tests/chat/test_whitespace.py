import pytest

import tok
from tok.app.explore.token_data import of_chat
from tok.tokenizer.config import Config


@pytest.mark.parametrize(
    ("printed", "kept"),
    [
        ("m.content", ["\n a \n", " ", "b"]),
        ("m.content | trim", ["a", "b"]),
        ("m.content.lstrip('\\n')", [" a \n", " ", "b"]),
        ("m.content.rstrip()", ["\n a", "b"]),
    ],
)
def test_whitespace_that_the_template_keeps_is_the_messages(printed, kept, tiny):
    template = "{% for m in messages %}<\n {{ " + printed + " }} \n>{% endfor %}"
    messages = [{"role": "user", "content": content} for content in ("\n a \n", " ", "b")]
    chatty = tok.Tokenizer(tiny.backend, Config(chat_template=template), "chat")
    chat = of_chat(chatty, messages, add_generation_prompt=False)
    assert [chat.text[start:end] for start, end in chat.message_spans] == kept
