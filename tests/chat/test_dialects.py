"""Each template gets the form that it expects, and what it prints is checked."""

import datetime
import itertools
import json
from types import SimpleNamespace

import pytest

import tok
from tests import helpers
from tests.chats import PLAIN, ROWS, assistant, call, chatty, export, labelled, marked, row, tool, user
from tok.chat import sandbox
from tok.chat.loss import mask_spans
from tok.tokenizer.config import Config

ARGUMENTS = "c.function.arguments | tojson"
CONTENT = "{{ m.content }}"
THOUGHT = "{% if m.reasoning_content %}<think>{{ m.reasoning_content }}</think>{% endif %}"
IN_TAGS = "{% generation %}" + CONTENT + "{% endgeneration %}"
TAGGED = PLAIN.replace(CONTENT, "{% if m.role == 'assistant' %}" + IN_TAGS + "{% else %}" + CONTENT + "{% endif %}")
RESULT = {"role": "tool", "content": "3"}
ADDING = {
    "messages": [user("Add."), assistant(None, tool_calls=[call("add", {"a": "ż"})]), RESULT, assistant("Three.")]
}
ADDED = 'user:Add.|assistant:[CALL add {"a": "ż"}|]tool:3|assistant:[Three.|]'
NEEDS_ID = "{{ raise_exception('id') if (c.id or '') | length != 9 }}CALL"

FORMS = {
    "arguments as text": PLAIN.replace(ARGUMENTS, "'' + c.function.arguments"),
    "arguments printed bare": PLAIN.replace(ARGUMENTS, "c.function.arguments"),
    "content in parts": PLAIN.replace(CONTENT, "{% for part in m.content %}{{ part.text }}{% endfor %}"),
    "content always": PLAIN.replace(CONTENT, "{{ '' + m.content }}"),
    "content that would be None": PLAIN.replace(CONTENT, "{{ m.get('content') }}"),
    "calls only without content": PLAIN.replace(CONTENT, "{{ m.content or '' }}").replace(
        "or [] %}", "or [] if m.content is none %}"
    ),
    "content in earlier turns": PLAIN.replace(CONTENT, "{{ m.content if loop.last else m.content.strip() }}"),
    "an end only after content": PLAIN.replace(
        "<|im_end|>{% endfor %}", "{{ '<|im_end|>' if m.content is defined }}{% endfor %}"
    ),
    "ids of nine characters": PLAIN.replace("CALL", NEEDS_ID),
    "results as `ipython`": PLAIN.replace("in messages", "in messages if m.role != 'tool'").replace(
        "{{ m.role }}", "{{ m.role | replace('ipython', 'tool') }}"
    ),
}


@pytest.mark.parametrize("template", FORMS.values(), ids=FORMS)
def test_a_template_gets_the_form_that_it_expects(template, tmp_path):
    as_text = json.loads(json.dumps(ADDING))
    as_text["messages"][1] = assistant("", tool_calls=[call("add", '{"a": "ż"}') | {"id": "call_0123456789"}])
    export(tmp_path, [ADDING, as_text], template)
    assert marked(tmp_path) == [ADDED, ADDED]


def test_null_content_is_left_out_as_in_transformers():
    template = PLAIN.replace(CONTENT, "{{ m.content if 'content' in m else '(none)' }}")
    assert "assistant\n(none)CALL" in labelled(chatty(template), ADDING).text


def test_parallel_results_are_named_after_their_own_calls():
    heading = (
        "{% for c in messages[1].tool_calls if c.get('id') == m.get('tool_call_id') %}{{ c.function.name }}{% endfor %}"
    )
    template = PLAIN.replace(CONTENT, "{% if m.role == 'tool' %}" + heading + ":{% endif %}" + CONTENT)
    calling = assistant(None, tool_calls=[call("one", {}), call("two", {})])
    text = labelled(chatty(template), {"messages": [user("?"), calling, RESULT, RESULT]}).text
    assert text.endswith("tool\none:3<|im_end|><|im_start|>tool\ntwo:3<|im_end|>")


@pytest.mark.parametrize("read", ["reasoning_content", "thinking", "reasoning"])
@pytest.mark.parametrize("written", ["reasoning_content", "thinking", "reasoning"])
def test_reasoning_is_one_field(read, written):
    template = PLAIN.replace(THOUGHT, "<think>{{ m." + read + " }}</think>")
    assert (
        "<think>Hm</think>4"
        in labelled(chatty(template), {"messages": [user("?"), assistant("4", **{written: "Hm"})]}).text
    )


def test_a_template_that_expects_reasoning_in_the_content_gets_it_there(tmp_path):
    template = PLAIN.replace(THOUGHT, "{# <think> #}")
    export(tmp_path, [{"messages": [user("?"), assistant("4", reasoning="Hm")]}], template)
    assert marked(tmp_path) == ["user:?|assistant:[<think>\nHm\n</think>\n\n4|]"]


def test_generation_tags_obey_a_rows_marks_and_take_parts(tmp_path):
    messages = [user("a"), assistant("b", weight=0), user("c"), assistant([{"type": "text", "text": "d"}])]
    export(tmp_path, [{"messages": messages}], TAGGED)
    assert marked(tmp_path) == ["user:a|assistant:b|user:c|assistant:[d]|"]


def test_one_tagged_span_over_two_turns_is_divided(tmp_path):
    template = "{% generation %}" + PLAIN + "{% endgeneration %}"
    export(tmp_path, [{"messages": [user("a"), assistant("b", weight=0), user("c"), assistant("d")]}], template)
    assert marked(tmp_path) == ["user:a|assistant:b|user:c|assistant:[d|]"]


@pytest.mark.parametrize("epilogue", ["<|im_start|>assistant\n<think>", "<|im_start|>system\nBe brief.<|im_end|>"])
def test_nothing_after_the_end_of_sequence_token_carries_loss(epilogue):
    found = labelled(chatty(PLAIN + epilogue), row("a", "b", "c", "d"))
    assert [found.text[start:end] for start, end in mask_spans(found.chars, found.loss_mask)] == [
        "b<|im_end|>",
        "d<|im_end|>",
    ]


def test_a_turn_carries_loss_to_its_end_where_a_last_turn_is_printed_otherwise(tmp_path):
    template = PLAIN.replace("{% for c in", "{% set is_last = loop.last %}{% for c in").replace(
        "| tojson }}{% endfor %}", "| tojson }}{{ '.' if is_last else ' #1.' }}{% endfor %}"
    )
    export(tmp_path, [ADDING], template)
    assert marked(tmp_path) == [ADDED.replace("}|]", "} #1.|]")]


def test_tools_may_be_printed_as_python_spells_them(tmp_path):
    export(tmp_path, [row("a", "b") | {"tools": [tool("f")]}], PLAIN.replace("tools | tojson", "tools"))
    assert marked(tmp_path) == [f"system:Tools: {[tool('f')]}|user:a|assistant:[b|]"]


REASONED = {"messages": [user("?"), assistant("4", reasoning="Hm")]}
OMITTED = {
    "the tool 'f'": (row("a", "b") | {"tools": [tool("f")]}, PLAIN.replace("if tools", "if false")),
    r"message 3 \(tool\)": (ADDING, PLAIN.replace("in messages", "in messages if m.role in ('user', 'assistant')")),
    "the call to 'add' in message 2": (ADDING, PLAIN.replace("m.tool_calls or []", "[]")),
    "the arguments of the call in message 2": (ADDING, PLAIN.replace(ARGUMENTS, "''")),
    "the reasoning of message 2": (REASONED, PLAIN.replace(THOUGHT, "")),
}


@pytest.mark.parametrize(("what", "case"), OMITTED.items(), ids=OMITTED)
def test_an_omission_stops_the_job_unless_it_is_allowed(what, case, tmp_path):
    record, template = case
    rows = [row("a", "b"), record]
    with pytest.raises(tok.TokError, match=f"row 2: .* leaves out {what}.*allow_omissions=True"):
        export(tmp_path, rows, template)
    with pytest.raises(tok.TokError, match=f"row 2: .* leaves out {what}"):
        tok.count(rows, chatty(template), chat=True)
    [warning] = export(tmp_path, rows, template, allow_omissions=True).warnings
    assert "of 1 conversation; first in text, row 2" in warning
    assert list(tok.count(rows, chatty(template), chat=True, allow_omissions=True).skipped.notes.values()) == [1]


def test_earlier_reasoning_may_be_dropped_and_is_counted(tmp_path):
    template = PLAIN.replace("if m.reasoning_content", "if m.reasoning_content and loop.last")
    [warning] = export(tmp_path, [{"messages": REASONED["messages"] * 2}], template).warnings
    assert "the reasoning of message 2" in warning
    assert marked(tmp_path) == ["user:?|assistant:[4|]user:?|assistant:[<think>Hm</think>4|]"]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (PLAIN.replace(CONTENT, CONTENT * 2), "prints message 1 2 times"),
        (PLAIN.replace(ARGUMENTS, "dict(c.function.arguments)"), "'add' in message 2 as Python spells them"),
        (PLAIN.replace(ARGUMENTS, f"{ARGUMENTS} | tojson"), "'add' in message 2 escaped twice"),
    ],
)
def test_garbled_output_stops_the_job(template, message, tmp_path):
    with pytest.raises(tok.TokError, match=f"row 1: .*{message}"):
        export(tmp_path, [ADDING], template, allow_omissions=True)


def test_variables_come_from_the_option_and_the_row_wins(tmp_path):
    (template := tmp_path / "style.jinja").write_text("{{ style | tojson }}" + PLAIN)
    rows = helpers.write_jsonl(
        tmp_path / "rows.jsonl", [row("a", "b"), row("a", "b") | {"chat_template_kwargs": {"style": 2}}]
    )
    tokenizer = chatty().save(tmp_path / "tokenizer")
    for number, (typed, printed) in enumerate([("false", "false"), ("a=b", '"a=b"'), ('"1"', '"1"')]):
        options = ["--chat", "--chat-template", template, "--template-var", f"style={typed}", "--val-frac", 0]
        helpers.run("export", rows, "-t", tokenizer, "-o", tmp_path / str(number), "--format", "parquet", *options)
        assert [text.partition("user")[0] for text in marked(tmp_path / str(number))] == [printed, "2"]
    assert "does not read --template-var stile" in export(tmp_path / "typo", template_var={"stile": 1}).warnings[0]


def test_a_template_sees_every_token_that_the_config_names(tmp_path):
    settings = json.loads((folder := chatty().save(tmp_path / "named")).joinpath("tokenizer_config.json").read_text())
    template = "{% for m in messages %}{{ m.role }}:{{ m.content }}{{ eot_token }}{% endfor %}"
    (folder / "tokenizer_config.json").write_text(
        json.dumps(settings | {"eot_token": "<s>", "chat_template": template})
    )
    assert labelled(tok.load(folder), row("a", "b")).text == "user:a<s>assistant:b<s>"


@pytest.mark.parametrize("stored", [PLAIN, [{"name": "default", "template": PLAIN}]])
def test_a_template_can_come_in_json(stored, tmp_path):
    (path := tmp_path / "chat_template.json").write_text(json.dumps({"chat_template": stored}))
    export(tmp_path / "out", [row("a", "b")], None, chat_template=path)
    assert marked(tmp_path / "out") == ["user:a|assistant:[b|]"]
    path.write_text('{"model_type": "llama"}')
    with pytest.raises(tok.TokError, match="holds no chat template"):
        export(tmp_path / "out", [row("a", "b")], None, chat_template=path)


def test_a_resumed_export_keeps_the_date_on_which_it_started(tmp_path, monkeypatch, small_parts):
    def on_day(day):
        date = SimpleNamespace(today=lambda: datetime.date(2030, 1, day), fromisoformat=datetime.date.fromisoformat)
        monkeypatch.setattr("tok.chat.template.datetime", SimpleNamespace(date=date))

    def interrupt(self, part):
        if part.index == 1:
            raise KeyboardInterrupt

    template, path = "{{ strftime_now('%d %b') }}|" + PLAIN, helpers.write_jsonl(tmp_path / "rows.jsonl", ROWS[:30])
    on_day(1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("tok.shards.export.run_store.PartRuns.commit", interrupt)
        export(tmp_path / "out", path, template, threads=1)
    on_day(2)
    for options, day in (({}, 1), ({"force": True}, 2), ({"force": True, "template_date": "2030-01-09"}, 9)):
        assert export(tmp_path / "out", path, template, **options).settings["template_date"] == f"2030-01-0{day}"
        assert {text[:6] for text in marked(tmp_path / "out")} == {f"0{day} Jan"}


@pytest.mark.engine
def test_a_quoted_special_token_changes_no_other_id(tmp_path):
    letters = ["<unk>", "<s>", "▁", "\n", *"<>:suerabcint"]
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    spec = {
        "version": "1.0",
        "added_tokens": [{"id": 1, "content": "<s>", "special": True, **flags}],
        "pre_tokenizer": metaspace,
        "decoder": metaspace,
        "model": {"type": "BPE", "vocab": {letter: index for index, letter in enumerate(letters)}, "merges": []},
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(spec))
    template = "{% for m in messages %}{{ m.role }}:{{ m.content }}<s>{% endfor %}"
    tokenizer = tok.Tokenizer(tok.load(tmp_path).backend, Config(chat_template=template), "metaspace")
    found = labelled(tokenizer, row("a<s>b", "c"))
    assert [letters[token] for token in found.ids] == [*"▁user:a<s>b", "<s>", *"assistant:c", "<s>"]
    assert [found.text[start:end] for start, end in mask_spans(found.chars, found.loss_mask)] == ["c<s>"]


@pytest.mark.parametrize("verb", [tok.count, tok.compare])
def test_counts_skip_a_rejected_row_for_every_tokenizer(verb, tmp_path):
    picky = chatty("{{ raise_exception('no') if messages[0].content == 'bad' }}" + PLAIN)
    tokenizers, good = [chatty(PLAIN), chatty(PLAIN), picky], [row("a", "b"), row("c", "d")]
    path = helpers.write_jsonl(tmp_path / "rows.jsonl", [good[0], row("bad", "x"), good[1]])
    with pytest.raises(tok.TokError, match=r"line 2: .* failed: no"):
        verb(path, tokenizers, chat=True)
    result = verb(tok.Corpus(path, on_error="skip"), tokenizers, chat=True)
    assert [each.tokens for each in result.results] == [verb(good, picky, chat=True).results[0].tokens] * 3
    assert result.skipped.counts == {"unreadable row": 1}


@pytest.mark.parametrize(
    "template", [PLAIN, PLAIN.replace("CALL", "{{ c.function.name[:0] if c.function.name.endswith('d') else '?' }}")]
)
@pytest.mark.slow
def test_the_work_is_linear_in_the_number_of_tool_calls(template, monkeypatch):
    rendered, run = [], sandbox.run
    monkeypatch.setattr(
        sandbox,
        "run",
        lambda source, given, *more: rendered.append(len(given["messages"])) or run(source, given, *more),
    )

    def work(calls):
        turns = ([assistant(None, tool_calls=[call("add", {"a": number})]), RESULT] for number in range(calls))
        rendered.clear()
        found = labelled(chatty(template), {"messages": [user("Go."), *(each for turn in turns for each in turn)]})
        spans = [found.text[start:end] for start, end in mask_spans(found.chars, found.loss_mask)]
        assert [span.removeprefix("CALL") for span in spans] == [f' add {{"a": {n}}}<|im_end|>' for n in range(calls)]
        return sum(rendered)

    assert work(200) < 5 * work(50)


def test_a_long_conversation_has_longer_to_render(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(sandbox, "time", SimpleNamespace(thread_time=lambda: next(ticks) / 1000))
    looks_ahead = PLAIN.replace(CONTENT, "{% for later in messages[loop.index:] %}{% endfor %}" + CONTENT)
    assert labelled(chatty(looks_ahead), row(*"ab" * 300)).loss_mask.any()  # about 3 s of this clock each time


def test_the_warning_of_foreign_markers_follows_the_template_variables(tmp_path):
    template = PLAIN + "{{ '<|plan|>' if planning }}"
    rows = [row("Hi", "Hello")]
    assert export(tmp_path / "without", rows, template).warnings == []
    [warning] = export(tmp_path / "with", rows, template, template_var={"planning": True}).warnings
    assert "has no tokens for: <|plan|>" in warning
