from typing import Any

import streamlit as st

import tok
from tok.api import choices, estimates, names
from tok.base.places import permitted
from tok.base.units import quantity, short
from tok.ui import pickers, running, shards, show, training
from tok.workspace import jobs, store

FORMATS = choices.SHARD_FORMATS
MODES = ["Write shards", "Inspect shards"]


@st.cache_resource(ttl=60, max_entries=8, show_spinner="Estimating…")
def estimate(
    corpus: str, sha256: str, folder: str, layout: dict[str, Any], _picked: pickers.PickedCorpus, _name: str
) -> estimates.ExportEstimate:
    return estimates.estimate_export(_picked.survey, pickers.load(_name), permitted(folder), **layout)


def layout_options(format: str) -> dict[str, Any]:
    size = st.text_input(
        "Tokens a shard", placeholder="the trainer's usual, such as 100M", disabled=format == "nanogpt"
    )
    return {
        "format": format,
        "prefix": st.text_input("File name prefix", "corpus"),
        "shard_tokens": quantity(size) if size and format != "nanogpt" else None,
        "boundary": st.text_input("Boundary token", placeholder="the tokenizer's end of text") or None,
        **dict.fromkeys(("bos", "eos"), st.checkbox("BOS before and EOS after each document")),
    }


def export_form() -> None:
    picked, name = pickers.corpus(), pickers.tokenizer()
    format = st.selectbox(
        "Which trainer will read it?",
        list(FORMATS),
        format_func=lambda key: f"{FORMATS[key].trainer} ({key})",
        key="trainer",
        persist_state="session",
    )
    show.small(FORMATS[format].summary)
    entry = names.free_name("exports", f"{picked.name[:18] if picked else 'my'}-{format}")
    folder = pickers.suggested("Output folder", str(store.default_export_path(entry)), "output folder")
    shuffle = st.checkbox("Shuffle the documents", help="Over the whole corpus, with a fixed seed.")
    with st.expander("More options"):
        layout = layout_options(format) | {"shuffle": shuffle}
        options = training.split_of(name) | {
            key: value for key, value in training.held_out_option().items() if value is not None
        }
        options["force"] = st.checkbox("Replace an export that is already in the folder")
    if not picked:
        return
    if not folder.strip():
        raise tok.TokError("Type a folder for the shards.")
    expected = estimate(repr(picked.corpus), pickers.load(name).sha256, folder, layout, picked, name)
    show.metrics(
        {
            "Tokens, about": short(expected.tokens),
            "On disk, about": short(expected.disk_bytes, "B"),
            "Free": short(expected.free_bytes, "B"),
        }
    )
    show.small(expected.layout.description)
    show.warnings(expected.warnings)
    if st.button("Export", type="primary", width="stretch", key="start"):
        path = permitted(folder)
        if all(store.export_path(saved) != path for saved in store.names("exports")):
            store.save_export(
                entry if store.owns(path) and path.name == entry else names.free_name("exports", path.name), path
            )
        shown = layout | {"prefix": layout["prefix"] != "corpus" and layout["prefix"]}
        export = running.command("export", corpus=picked.corpus, tokenizers=[name], output_dir=path, **shown, **options)
        running.start(
            "export",
            f"Exporting {picked.name} with {name}",
            [export, running.command("verify", str(path))],
            folder=str(path),
            corpus=picked.name,
        )


show.heading("Export", "Turn a corpus into shards that your trainer reads as they are.")
linked = jobs.get(st.query_params.get("job", ""))
st.session_state.setdefault("export mode", MODES[bool(linked and linked.kind == "inspect")])
if (
    st.segmented_control("What to do", MODES, key="export mode", required=True, label_visibility="collapsed")
    == MODES[1]
):
    shards.inspector()
    st.stop()

job = running.current("export")
form, outcome = st.columns([2, 3], gap="large")
with form, st.container(border=True), show.errors():
    export_form()
with outcome:
    if not job:
        show.empty(
            "Nothing exported yet",
            "Choose a corpus, a tokenizer and your trainer, and press Export. Tok writes the shards, "
            "checks them, and gives you the lines to paste.",
        )
    elif running.finished(job):
        shards.result(job)
        running.details(job)
