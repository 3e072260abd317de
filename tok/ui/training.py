"""The forms and the results of training, shared by Train and Sizes."""

from typing import Any

import streamlit as st

import tok
from tok.api import choices, estimates, library
from tok.base.units import duration, short
from tok.charts.palette import colour_of
from tok.ui import navigation, running, show
from tok.ui.pickers import PickedCorpus
from tok.workspace import store
from tok.workspace.jobs import Job

_PATTERN_HELP = (
    "How text is cut into pieces before merging; no token crosses a cut. `o200k` (GPT-4o) keeps combining marks in "
    "their words. You can also type a regular expression."
)
_WEIGHTED_GROUPS_SHOWN = 20


def pattern(default: str = "o200k") -> str:
    named = list(choices.PATTERNS)
    return (
        st.selectbox("Split pattern", named, named.index(default), accept_new_options=True, help=_PATTERN_HELP)
        or default
    )


def new_tokenizer_options(preset_name: str | None) -> dict[str, Any]:
    preset = choices.TRAINING_PRESETS.get(preset_name or "")
    usual = list(preset.specials) if preset else ["<|endoftext|>"]
    size = st.number_input(
        "Vocabulary size",
        257,
        value=preset.vocab_size if preset else 32768,
        step=1024,
        help="Not sure? The Sizes page shows every size from one run.",
    )
    chosen_pattern = pattern(preset.pattern if preset else "o200k")
    specials = st.text_area(
        "Special tokens, one a line",
        "\n".join(usual),
        "content",
        help="They take the first ids, in this order. With none, the usual ones are kept.",
    )
    lines = [line.strip() for line in specials.splitlines() if line.strip()]
    return {
        "preset": preset_name,
        "vocab_size": size,
        "pattern": chosen_pattern,
        "special": None if lines == usual else lines,
    }


def role_options() -> dict[str, Any]:
    options: dict[str, Any] = {
        f"{role}_token": st.text_input(f"{role.upper()} token", placeholder="optional")
        for role in ("bos", "eos", "pad")
    }
    options["reserve"] = st.number_input("Reserved special tokens", 0, help="Spare ids, to rename later.") or None
    options["chat_template"] = st.text_input("Chat template file", placeholder="optional")
    return options


def counting_options(picked: PickedCorpus | None) -> dict[str, Any]:
    frequency = st.number_input("Minimum frequency of a pair", 1, value=2)
    weights = []
    if picked and len(groups := picked.survey.preview.groups) > 1:
        import pandas

        frame = pandas.DataFrame(
            {"group": [name for name, _ in groups.most_common(_WEIGHTED_GROUPS_SHOWN)], "weight": 1.0}
        )
        show.small("Weights scale a group's counts, so that a small language gets its share of the vocabulary.")
        edited = st.data_editor(frame, hide_index=True, disabled=["group"], key=f"weights {picked.name}").fillna(1.0)
        weights = [f"{group}={weight:g}" for group, weight in edited.itertuples(index=False) if weight != 1]
    return {"min_frequency": None if frequency == 2 else frequency, "weight": weights}


def held_out_option() -> dict[str, Any]:
    percent = st.number_input(
        "Held out, %", 0.0, 90.0, 1.0, 0.5, format="%g", help="Never trained on, so that figures on it are honest."
    )
    return {"val_frac": None if percent == 1 else round(percent / 100, 6)}


def estimate(picked: PickedCorpus) -> dict[str, Any]:
    """Shows roughly what training will take, and for a very large corpus proposes a sample."""
    expected, sample = estimates.estimate_training(picked.survey), None
    if proposed := expected.proposed_sample:
        label = f"Train on a seeded sample of {short(proposed, 'B')}"
        if st.checkbox(
            label,
            True,
            help="This corpus is very large, and more text would change few merges. Export always takes everything.",
        ):
            expected, sample = estimates.estimate_training(picked.survey, proposed), proposed
    show.small(
        f"Roughly {duration(expected.seconds)} and {short(float(f'{expected.memory_bytes:.1g}'), 'B')} of memory."
    )
    return {"max_bytes": sample}


def result(job: Job) -> None:
    record, name = job.result(0), job.context["name"]
    origin = (
        f"{record['kind']} from {job.context.get('source')}"
        if "source" in record
        else f"trained on {job.context['corpus']}"
    )
    show.subtitle(name, f"{origin} in {duration(job.seconds)}", colour_of(name))
    show.warnings(record["warnings"])
    (_effect if "effect" in record else _figures)(record, job)
    if record["skipped"]["counts"]:
        show.small(
            "Skipped " + "; ".join(f"{reason}: {count:,}" for reason, count in record["skipped"]["counts"].items())
        )
    if not store.has("tokenizers", name):
        show.notice(
            "info", "This tokenizer has since been renamed or deleted. The Library lists the ones that are left."
        )
        return
    following = {"tokenizer": name, "corpus": job.context["corpus"]}
    st.subheader("Next", anchor=False)
    with st.container(horizontal=True):
        beside = job.context.get("source") or "gpt2"
        navigation.link("Compare it", "compare", primary=True, compared=[name, beside], **following)
        navigation.link("See it split text", "explore", **following)
        navigation.link("Try smaller sizes", "sizes", sizes_from="An existing BPE", **following)
        navigation.link("Export shards", "export", **following)
    show.small(
        f"Saved in {store.folder('tokenizers', name)}"
        + ", with id_map.json for the model's embeddings" * ("source" in record)
    )


def _figures(record: dict[str, Any], job: Job) -> None:
    figures = {"Entries": f"{record['vocab_size']:,}"}
    for side, label in (("val", "held out"), ("train", "training text")):
        if record[side]["tokens"]:
            figures[f"Bytes a token, {label}"] = f"{record[side]['bytes'] / record[side]['tokens']:.3f}"
    show.metrics(figures)
    rows = [{"text": label, **record[side]} for side, label in (("train", "training"), ("val", "held out"))]
    show.table(
        rows,
        column_config={
            column: st.column_config.NumberColumn(format="localized") for column in ("documents", "bytes", "tokens")
        },
    )


def _effect(record: dict[str, Any], job: Job) -> None:
    from tok.charts.sizes import gain

    effect = record["effect"]
    text = "held-out text" if effect["on"] == "val" else "training text"
    figures = {
        "Entries": f"{record['source_vocab_size']:,} → {record['vocab_size']:,}",
        f"Tokens on {text}": _change(effect["before"], effect["after"]),
    }
    rows = [
        (f"{job.context['corpus']}, {text}", name, group["before"], group["after"])
        for name, group in effect["groups"].items()
    ]
    if len(job.commands) > 1:
        before, after = running.result(job, tok.Comparison).results
        figures["Tokens on the second corpus"] = _change(before.tokens, after.tokens)
        rows += [
            (job.context["second"], name, group.tokens, after.groups[name].tokens)
            for name, group in before.groups.items()
        ]
        if after.tokens > before.tokens:
            show.notice(
                "warning", f"{job.context['second']} got worse: it needs {_change(before.tokens, after.tokens)} tokens."
            )
    show.metrics(figures)
    columns = ("corpus", "group", "tokens before", "tokens after", "change")
    numbers = {column: st.column_config.NumberColumn(format="localized") for column in columns[2:4]}
    show.table([dict(zip(columns, (*row, _change(*row[2:])), strict=True)) for row in rows], column_config=numbers)
    if "gain" in record:
        st.subheader("Gain against tokens added", anchor=False)
        show.chart(gain(record["gain"], job.context["name"]), "gain")


def _change(before: int, after: int) -> str:
    return f"{after / max(1, before) - 1:+.1%}"


def split_of(name: str) -> dict[str, Any]:
    """The options that hold out the same text as a saved tokenizer's training did."""
    split = library.tokenizer_record(name).get("split") or {}
    return {
        option: split[option]
        for option, usual in (("val_frac", 0.01), ("seed", 42))
        if split.get(option, usual) != usual
    }
