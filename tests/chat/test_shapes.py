"""Conversations that share their shape's renders, and are encoded in bulk, against the full trace of each."""

import json
import random
import string
import warnings
from functools import partial

import numpy as np
import pytest

import tok
from tests import chats, helpers
from tests.chats import CHATML, PLAIN, ROWS, chatty
from tok.chat import sandbox
from tok.chat.encoder import ChatEncoder
from tok.chat.rendered import render_chat, trace_chat
from tok.chat.shapes import from_shape
from tok.chat.template import ChatTemplate
from tok.corpus.conversations import rows as reading
from tok.options.chats import ChatOptions
from tok.pipeline.conversation import Conversation, Message
from tok.pipeline.diagnostics import Place
from tok.pipeline.documents import Document, Documents
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer_json.building import added_token, assemble

USUAL_WORDS = ["Hello", "there", "Łódź", "日本語", "🦊", "e\u0301", "7", "a < b", "x"]
TRICKY_WORDS = [
    *("<think>", "</think>", "<think>\nHm\n</think>\n\n", "<tool_response>", "</tool_response>", "<b>", "</", "think>"),
    *("/no_think", "/think", "secret", "sec", "ret", "assistant", "user", '"', "&", "\\", "{}", "%s", "\r\n", "\n\n"),
    *("<|im_end|>", "<|im_", "\x1c", "\U000f0000", "\ufdd4", "▁"),
]
SPACES = ["", "", "", "", " ", " ", "\n", "\n\n", " \n", "\t", "\u3000"]


def random_text(rng):
    if rng.random() < 0.04:
        return rng.choice(SPACES)
    pools = rng.choices([USUAL_WORDS, TRICKY_WORDS], [12, 1], k=rng.randint(1, 4))
    words = rng.choice(["", " ", "\n"]).join(map(rng.choice, pools))
    return rng.choice(SPACES) + words + rng.choice(SPACES)


def random_conversation(rng):
    roles = ["system"] * (rng.random() < 0.3) + ["user", "assistant"] * rng.randint(1, 2)
    if rng.random() < 0.1:
        roles.insert(rng.randint(0, len(roles)), rng.choice(["user", "assistant", "tool"]))
    messages = []
    for role in roles:
        reasoning = random_text(rng) if role == "assistant" and rng.random() < 0.1 else None
        train = rng.choice([True, False]) if rng.random() < 0.04 else None
        messages.append(Message(role, random_text(rng), reasoning, train=train))
    return Conversation(tuple(messages))


def outcome(render, template, conversation, with_loss):
    try:
        chat = render(template, conversation, allow_special=False, with_loss=with_loss)
    except tok.TokError as error:
        return str(error)
    return chat.text, chat.omissions, [*chat.loss.included], [*chat.loss.excluded], [*chat.quotes]


def check_against_the_full_trace(template, seed, count):
    """Return the share of random conversations that took their result from a shape."""
    rng, shared = random.Random(seed), 0
    for _ in range(count):
        conversation, with_loss = random_conversation(rng), rng.random() < 0.9
        expected = outcome(trace_chat, template, conversation, with_loss)
        assert outcome(render_chat, template, conversation, with_loss) == expected, conversation
        shared += from_shape(template, conversation, with_loss=with_loss) is not None
    return shared / count


def printing(expression):
    return CHATML.replace("m.content | trim", expression)


SHARING = {
    "trimmed": CHATML,
    "untrimmed": PLAIN,
    "tagged": CHATML.replace(
        "{{ m.content | trim }}<|im_end|>",
        "{% if m.role == 'assistant' %}{% generation %}{{ m.content }}<|im_end|>{% endgeneration %}"
        "{% else %}{{ m.content }}<|im_end|>{% endif %}",
    ),
    "no markers": "{% for m in messages %}{{ m.role }}: {{ m.content }}\n\n{% endfor %}",
    "a longer prompt": printing("m.content").replace("assistant\n{% endif %}", "assistant\n\n{% endif %}"),
    "always a prompt": printing("m.content").replace("if add_generation_prompt", "if true"),
    "cuts reasoning": printing("m.content if loop.last else m.content.split('</think>')[-1].lstrip('\\n')"),
    "searches": printing("'hidden' if 'secret' in m.content else m.content"),
    "searches across messages": printing("m.content ~ ('secret' in messages[0].content.strip() + 'ret')"),
    "replaces": printing("m.content.replace('\\r\\n', '\\n') | replace('/no_think', '')"),
    "dated": printing("strftime_now('%Y ') ~ m.content"),
    "joins": printing("['', m.content] | join(' ')"),
    "compares": printing("'?' if m.content | trim == 'secret' or m.content.endswith('user') else m.content"),
}
NOT_SHARING = [
    *("m.content | upper", "m.content | tojson", "m.content | e", "m.content[:9]", "m.content | indent"),
    *("m.content ~ m.content | length", "m.content.split() | join(' ')", "m.content ~ (m.content < 'a')", "m"),
    *("m.content ~ loop.changed(m.content)", "m.content ~ {m.content: 1}.get('x')", "m.content ~ '\\x1c'"),
    "m.content ~ (messages | selectattr('content', 'eq', 'x') | list | length)",
    "m.content ~ (messages | map(attribute='content') | map('length') | sum)",
]


def template_of(source):
    return ChatTemplate.of(chatty(source), ChatOptions(chat=True, allow_omissions=True))


@pytest.mark.parametrize("name", SHARING)
@pytest.mark.slow
def test_a_shape_gives_what_the_full_trace_does(name):
    assert check_against_the_full_trace(template_of(SHARING[name]), name, 80) > 0.15


@pytest.mark.parametrize("expression", NOT_SHARING)
def test_a_template_that_reads_the_text_is_run_on_each_conversation(expression):
    conversation = Conversation((Message("user", "Hello"), Message("assistant", "There")))
    assert from_shape(template_of(printing(expression)), conversation, with_loss=False) is None


def test_a_text_that_is_spread_over_a_macros_arguments_is_read():
    macro = "{% macro note() %}{{ ' (long)' if varargs | length > 50 }}{% endmacro %}"
    template = template_of(macro + printing("m.content ~ note(*m.content)"))
    conversation = Conversation((Message("user", "Hello " * 20), Message("assistant", "There")))
    assert "(long)" in render_chat(template, conversation, allow_special=False, with_loss=True).text


@pytest.mark.slow
@pytest.mark.parametrize("normalizer", [None, {"type": "NFC"}, {"type": "Lowercase"}])
def test_a_batch_gets_the_ids_and_masks_that_each_conversation_gets_alone(normalizer, tmp_path):
    spec = json.loads(chatty().backend.data) | {"normalizer": normalizer}
    (tmp_path / "tokenizer.json").write_text(json.dumps(spec))
    tokenizer = tok.Tokenizer(tok.load(tmp_path / "tokenizer.json").backend, Config(chat_template=PLAIN), "changed")
    encoder, rng = ChatEncoder(tokenizer, ChatTemplate.of(tokenizer)), random.Random(0)
    conversations = [random_conversation(rng) for _ in range(150)]
    conversations.append(Conversation((Message("user", "Hi"), Message("assistant", "日本語 x", masked=((1, 2),)))))

    rendered = [encoder.render(conversation) for conversation in conversations]
    documents = Documents.of([Document(b"", "", Place("rows"))] * len(rendered))
    encoded = encoder.encode_rendered(documents, rendered)
    mask, changed_rows = encoder.masker.masks(rendered, encoded)

    alone = [encoder.labelled(conversation) for conversation in conversations]
    assert [row.tolist() for row in encoded.rows()] == [each.ids for each in alone]
    assert mask.tolist() == np.concatenate([each.loss_mask for each in alone]).tolist()
    assert bool(changed_rows) == bool(normalizer)


@pytest.mark.slow
@pytest.mark.parametrize("answer", ["zebra", "a <s> zebra"])
def test_an_export_can_skip_a_conversation_that_the_library_cannot_encode(answer, tmp_path):
    special_tokens = list(chatty().backend.special_tokens)
    vocab = [[token, -1.0] for token in [*special_tokens, *string.printable.replace("z", "")]]
    spec = assemble({"type": "Unigram", "vocab": vocab, "unk_id": None}, [], [], [{"type": "Fuse"}])
    spec["added_tokens"] = [added_token(token, token_id) for token_id, token in enumerate(special_tokens)]
    tokenizer = tok.Tokenizer(TokenizersBackend.of(spec), chatty().config, "no z and no unknown token")
    good = [chats.row("a", "b"), chats.row("c <s>", "d e")]
    path = helpers.write_jsonl(tmp_path / "rows.jsonl", [good[0], chats.row("Which?", answer), good[1]])
    export = partial(tok.export, chat=True, format="parquet", val_frac=0)

    with pytest.raises(tok.TokError, match=r"line 2: .*cannot encode.*skip"):
        export(path, tokenizer, tmp_path / "stopped")
    with warnings.catch_warnings(action="ignore"):
        manifest = export(tok.Corpus(path, on_error="skip"), tokenizer, tmp_path / "skipped")
        export(good, tokenizer, tmp_path / "good")
    assert chats.table(tmp_path / "skipped") == chats.table(tmp_path / "good")
    assert manifest.skipped.counts == {"unreadable row": 1}


@pytest.mark.parametrize("verb", [tok.count, tok.compare])
def test_a_count_and_a_comparison_render_each_conversation_once(verb, monkeypatch):
    tokenizer, runs, run = chatty(printing("m.content[:99999]")), [], sandbox.run
    rows = [chats.row(f"Question {number}", "Answer") for number in range(5)]
    monkeypatch.setattr(sandbox, "run", lambda *given: runs.append(given[1]["messages"]) or run(*given))
    verb(rows, tokenizer, chat=True)
    assert [runs.count(row["messages"]) for row in rows] == [1] * 5


def test_tokenizers_of_one_name_are_counted_with_their_own_templates():
    tokenizers = [chatty(CHATML), chatty(PLAIN)]
    counted = tok.count(ROWS[:5], tokenizers, chat=True).results
    expected = [sum(len(chats.labelled(tokenizer, row).ids) for row in ROWS[:5]) for tokenizer in tokenizers]
    assert [each.tokens for each in counted] == expected


def test_the_quick_reader_of_plain_rows_agrees_with_the_general_one():
    rng, quick = random.Random(0), 0
    roles = ["user", "assistant", "gpt", "system", "tool", "tool_call", "", None]
    for _ in range(2000):
        role_key, text_key = rng.choice(["role", "from"]), rng.choice(["content", "value", "text"])
        texts = rng.choices(["Hi", "", "[]", '{"name": "f"}', None, ["Hi"]], k=rng.randint(0, 2))
        messages = [{role_key: rng.choice(roles), text_key: text} for text in texts]
        record = {rng.choice(["messages", "Conversations", "prompt"]): messages}
        record[rng.choice(["id", "source", "system"])] = rng.choice(["a", "", None, 0])
        if conversation := reading._plain_conversation(record, "source"):
            assert conversation == reading._any_conversation(record, "source"), record
            quick += 1
    assert quick > 20
