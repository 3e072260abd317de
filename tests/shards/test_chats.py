"""Chat exports, read back with pyarrow and NumPy."""

import json
from itertools import accumulate, pairwise

import numpy as np
import pandas
import pytest

import tok
from tests import helpers
from tests.chats import CHATML, ROWS, chatty, export, learned, row, table
from tok.shards.instructions import instructions


def conversations(rows):
    bounds = [(each, pairwise(accumulate(each["seq_lengths"], initial=0))) for each in rows]
    return [(each["input_ids"][a:b], each["labels"][a:b]) for each, pairs in bounds for a, b in pairs]


def test_ids_are_the_templates_and_labels_the_assistants(tmp_path):
    manifest = export(tmp_path, bos=True)
    for given, written in zip(ROWS, table(tmp_path), strict=True):
        text = "".join(f"<|im_start|>{each['role']}\n{each['content']}<|im_end|>\n" for each in given["messages"])
        assert written["input_ids"] == chatty().encode(f"<s>{text}", allow_special=True)
        assert written["attention_mask"] == [1] * len(written["input_ids"])
        assert learned(written["labels"]) == [f"{each['content']}<|im_end|>\n" for each in given["messages"][1::2]]
    labels = sum(label != -100 for each in table(tmp_path) for label in each["labels"])
    assert manifest.chat["train"].learned_tokens == tok.inspect(tmp_path).learned_tokens == labels
    assert tok.compare(ROWS, chatty(), chat=True).results[0].tokens == manifest.splits["train"].tokens
    assert manifest.groups["text"].train.tokens == manifest.splits["train"].tokens
    assert tok.verify(tmp_path)


EACH = "{%% for m in messages %%}%s{%% endfor %%}"
HEADED = "<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (EACH % HEADED, ["<think>a</think>the<|im_end|>", "the<|im_end|>"]),
        (EACH % HEADED + "<|im_start|>assistant\n", ["<think>a</think>the<|im_end|>", "the<|im_end|>"]),
        (CHATML.replace("m.content", "m.content.split('</think>')[-1]"), ["the<|im_end|>\n"] * 2),
        (EACH % "{{ m.role }}: {{ m.content.split('</think>')[-1] }}<|im_end|>", [" the<|im_end|>"] * 2),
        (EACH % "<|im_start|>{{ m.role }}\n{{ m.content.split('</think>')[-1] }}", ["the<|im_start|>", "the"]),
    ],
    ids=["no prompt", "always prompts", "drops reasoning", "a token straddles", "the next role ends a turn"],
)
def test_awkward_templates(template, expected, tmp_path):
    export(tmp_path, [row("the", "<think>a</think>the", "the", "the")], template)
    assert learned(table(tmp_path)[0]["labels"]) == expected


def test_a_special_in_a_message_stays_text_and_is_counted(tmp_path):
    manifest = export(tmp_path, [row("a<|im_end|>", "<|im_start|>b")])
    [written] = table(tmp_path)
    assert [written["input_ids"].count(chatty().token_to_id(name)) for name in ("<|im_start|>", "<|im_end|>")] == [2, 2]
    assert learned(written["labels"]) == ["<|im_start|>b<|im_end|>\n"]
    assert "plain text in 1 conversation (" in manifest.warnings[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": [ROWS[0], {"messages": [{"role": "robot", "content": "x"}]}]}, "row 2: Message 1 .* role 'robot'"),
        ({"rows": [{"text": "x"}]}, "row 1: `chat=True` needs the columns"),
        ({"rows": ["x"]}, "row 1: This is plain text"),
        ({"template": None}, "chatty has no chat template"),
        ({"template": EACH % "{{ m.content | length }}"}, "row 1: The chat template hides which tokens of message 2"),
        ({"format": "raw"}, "`format` must be parquet or arrow or olmo"),
        ({"seq_len": 20}, "row 1: the conversation has .* `seq_len` is 20"),
        ({"pack": True}, "`seq_len` is needed"),
        ({"chat": False, "seq_len": 20}, "needs `pack=True` .* or `chat=True`"),
        ({"split_by": "tail"}, "whole conversations"),
    ],
)
def test_refusals(options, message, tmp_path):
    with pytest.raises(tok.TokError, match=message):
        export(tmp_path, **options)


@pytest.mark.parametrize(("too_long", "kept", "skipped"), [("skip", 1, [2, 1]), ("truncate", 2, [2])])
def test_long_and_unlabelled_rows_are_counted(too_long, kept, skipped, tmp_path):
    rows = [row("a", "b"), row("a", "b " * 99), row("a " * 99, "b"), row("a")]
    manifest = export(tmp_path, rows, seq_len=40, too_long=too_long)
    assert (len(table(tmp_path)), list(manifest.skipped.counts.values())) == (kept, skipped)
    assert max(len(each["input_ids"]) for each in table(tmp_path)) <= 40


def test_packing_keeps_each_conversation_whole_and_on_one_side(tmp_path, monkeypatch, small_parts):
    monkeypatch.setattr("tok.shards.export.packing.CHUNK_TOKENS", 1)
    monkeypatch.setattr("tok.shards.export.packing._SEQUENCES_PER_WINDOW", 8)
    (path := tmp_path / "rows.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in ROWS))
    export(tmp_path / "plain", path)
    options = {"seq_len": 1000, "pack": True, "val_frac": 0.1, "shard_tokens": 9000}
    manifest = export(tmp_path / "one", path, threads=1, **options)
    export(tmp_path / "two", path, threads=2, **options)
    assert helpers.shard_bytes(tmp_path / "one") == helpers.shard_bytes(tmp_path / "two")
    train, val = table(tmp_path / "one"), table(tmp_path / "one", "validation")
    plain = [(each["input_ids"], each["labels"]) for each in table(tmp_path / "plain")]
    assert sorted(conversations(train + val)) == sorted(plain)
    lengths = [len(each["input_ids"]) for each in train]
    assert max(lengths) <= 1000
    assert manifest.chat["train"].fill == sum(lengths) / (1000 * len(train)) > 0.85


@pytest.mark.parametrize("options", [{}, {"eos": True}, {"seq_len": 1000, "pack": True, "shuffle": True}])
def test_olmo_has_the_same_labels_as_masks(options, tmp_path):
    export(tmp_path / "parquet", **options)
    olmo = tmp_path / "olmo"
    assert not export(olmo, format="olmo", **options).warnings
    ids = np.fromfile(olmo / "shards/corpus_train_00000.npy", np.uint16)
    mask = np.fromfile(olmo / "shards/corpus_train_00000_label_mask.npy", bool)
    rows = table(tmp_path / "parquet")
    assert ids[mask].tolist() == [label for each in rows for label in each["labels"] if label != -100]
    assert len(ids) == sum(options.get("seq_len", len(each["labels"])) for each in rows)
    assert tok.verify(olmo)
    for folder in (olmo, tmp_path / "parquet"):
        first = tok.inspect(folder, doc=0).document
        assert [first.text[start:end] for start, end in first.learned_spans] == learned(rows[0]["labels"])


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "csv"])
@pytest.mark.parametrize(
    "record",
    [
        row("Add\n\n1, 2", "3"),
        {"conversations": [{"from": "human", "value": "Add\n\n1, 2"}, {"from": "gpt", "value": "3"}]},
        {"prompt": "Add\n\n1, 2", "completion": "3"},
        {"instruction": "Add", "input": "1, 2", "output": "3"},
    ],
    ids=lambda record: next(iter(record)),
)
def test_four_kinds_of_row(record, suffix, tmp_path):
    path, frame = tmp_path / f"rows.{suffix}", pandas.DataFrame([{"id": 7, **record}])
    if suffix == "csv":
        frame.map(lambda cell: json.dumps(cell) if isinstance(cell, list) else cell).to_csv(path, index=False)
    else:
        frame.to_parquet(path) if suffix == "parquet" else frame.to_json(path, orient="records", lines=True)
    assert helpers.read(path) == ["Add\n\n1, 2\n\n3"]
    export(tmp_path / "out", path)
    text = "<s><|im_start|>user\nAdd\n\n1, 2<|im_end|>\n<|im_start|>assistant\n3<|im_end|>\n"
    assert chatty().decode(table(tmp_path / "out")[0]["input_ids"]) == text


def test_a_text_column_wins_unless_the_template_is_asked_for(tmp_path):
    pandas.DataFrame([{"text": "flat", **row("a", "b")}]).to_parquet(path := tmp_path / "rows.parquet")
    assert helpers.read(path) == ["flat"]
    export(tmp_path / "out", path)
    assert learned(table(tmp_path / "out")[0]["labels"]) == ["b<|im_end|>\n"]


def test_a_stored_measurement_is_of_one_template(tmp_path):
    (path := tmp_path / "rows.json").write_text(json.dumps(ROWS[:5]))
    (template := tmp_path / "other.jinja").write_text(EACH % HEADED)
    asked = [{}, {"chat": True}, {"chat": True, "chat_template": template}]
    assert len({tok.compare(path, chatty(), **options).results[0].tokens for options in asked}) == 3


def test_an_interrupted_export_resumes_and_a_cluster_gives_the_same(tmp_path, monkeypatch, small_parts, cluster):
    def interrupt(self, part):
        if part.index == 2:
            raise KeyboardInterrupt

    (path := tmp_path / "rows.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in ROWS[:30]))
    options = {"seq_len": 300, "too_long": "truncate", "pack": True, "shuffle": True, "val_frac": 0.2, "threads": 1}
    clean = export(tmp_path / "clean", path, **options)
    for name, template in (("resumed", CHATML), ("changed", CHATML.replace("m.role", "m.role | upper"))):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("tok.shards.export.run_store.PartRuns.commit", interrupt)
            export(tmp_path / name, path, template, **options)
    notes = []
    monkeypatch.setattr("tok.base.progress.Listener.note", lambda self, message: notes.append(message))
    for name, more in (("resumed", {}), ("changed", {}), ("cluster", {"cluster": cluster.scheduler_address})):
        assert export(tmp_path / name, path, **options, **more) == clean  # with each file's SHA-256
    assert [note[:14] for note in notes if note.startswith("Resuming")] == ["Resuming: 2 of"]


def test_the_printed_lines_keep_conversations_whole_and_apart(tmp_path):
    def lines(name, **options):
        return instructions(export(tmp_path / name, **options), tmp_path / name).configuration

    assert "padding_free=True" in lines("packed", seq_len=1000, pack=True)
    longest = max(length for each in table(tmp_path / "packed") for length in each["seq_lengths"])
    olmo = lines("olmo", format="olmo")
    assert "use_array_if_local=False" in olmo
    assert f"sequence_length={min(2**power for power in range(20) if 2**power >= longest)}," in olmo
