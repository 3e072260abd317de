import json
import zipfile

import pytest

import tok
from tests.tokenizer.test_gguf import bpe_gguf
from tok.tokenizer.chats.template import apply_template, renderer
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


def test_a_conversation_with_tools_gets_the_template_for_them(tiny, tmp_path):
    plain, with_tools = "\nplain\n  \n", "  {% macro f() %}{{ tools[0] }}{% endmacro %}\n{{ f() }}\n\n"
    listed, files = tiny.save(tmp_path / "listed"), tiny.save(tmp_path / "files")
    named = [{"name": "tool_use", "template": with_tools}, {"name": "default", "template": plain}]
    (listed / "tokenizer_config.json").write_text(json.dumps({"chat_template": named}))
    (files / "chat_template.jinja").write_text(plain)
    (files / "additional_chat_templates").mkdir()
    (files / "additional_chat_templates" / "tool_use.jinja").write_text(with_tools)
    with zipfile.ZipFile(tmp_path / "files.zip", "w") as archive:
        for path in files.rglob("*"):
            archive.write(path, path.relative_to(tmp_path))
    gguf = bpe_gguf(tmp_path / "a.gguf", tiny, template=plain, tool_template=with_tools)
    for source in (listed, files, tmp_path / "files.zip", gguf, tok.load(files).save(tmp_path / "saved")):
        render = renderer(tok.load(source))
        assert (render([]), render([], tools=["search"])) == ("\nplain\n  ", "search\n")
