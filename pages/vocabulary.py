import streamlit as st

from tok.analysis import token_table
from tok.base.units import counted
from tok.charts.tables import to_csv
from tok.studio import recipes
from tok.studio.vocabulary_views import RARE_BELOW, Listing
from tok.ui.forms.corpus_form import corpus_picker
from tok.ui.widgets import explore_parts as parts
from tok.ui.widgets import job_status, pickers, show
from tok.workspace.jobs import Job

SEARCHES = {"text": "Text", "id": "Id", "regex": "Regular expression"}
PLACEHOLDERS = {"text": "tion", "id": "262, or 100-200", "regex": r"^ [A-Z]\w{8,}$"}


def is_for(job: Job, tokenizer_name: str, corpus_name: str) -> bool:
    return (job.context["name"], job.context["corpus"]) == (tokenizer_name, corpus_name)


show.heading("Vocabulary", "Search a tokenizer's tokens, and see which ones your corpus uses.")
first, second, third = st.columns(3, gap="medium")
with first:
    name = pickers.tokenizer()
with second:
    picked = corpus_picker("Count uses in")
with third:
    other = pickers.other_tokenizer("Set beside", "vocabulary beside", "another tokenizer")

tokenizer = pickers.load(name)
listing = Listing(tokenizer, picked.survey.plan if picked else None, pickers.load(other) if other else None)
tokens, counts = listing.tokens, listing.counts

job = job_status.current("vocabulary")
is_counting = job and picked and is_for(job, name, picked.name) and job.state != "done"
with st.container(horizontal=True, vertical_alignment="center"):
    show.metrics(
        {label: f"{number:,}" for label, number in listing.figures.items()},
        {"Rare": f"Used in this corpus, but fewer than {RARE_BELOW} times."},
    )
    can_count = counts is None and not is_counting
    if picked and can_count and st.button("Count uses", type="primary", help="One pass over the corpus, then kept."):
        job_status.start(recipes.counting(picked, name))
if job and is_counting:
    job_status.status(job)

with st.container(border=True):
    with st.container(horizontal=True, vertical_alignment="bottom"):
        box = st.container()
        by = st.segmented_control(
            "Search by", list(SEARCHES), default="text", format_func=SEARCHES.__getitem__, required=True
        )
        query = box.text_input("Search", key="query", placeholder=PLACEHOLDERS[by], live=True, icon=":material/search:")
    first, second, third = st.columns(3, gap="medium")
    scripts = first.multiselect(
        "Script", tokens["script"].value_counts().index.tolist(), placeholder="any", select_all=False
    )
    kinds = second.multiselect("Kind", token_table.KINDS, placeholder="any", select_all=False)
    longest = int(tokens["bytes"].max())
    lengths = third.slider("Length in bytes", 0, longest, (0, longest))

view = st.pills("View", listing.views, default="All", required=True, label_visibility="collapsed")
owner, tokens = listing.view(view)
between = None if lengths == (0, longest) else lengths
found = token_table.search(tokens, query, by, scripts=scripts, kinds=kinds, lengths=between).drop(columns="text")

if found.empty:
    show.empty("No token matches", "Clear the search or a filter. Many tokens begin with a space, shown as ␣.")
    st.stop()
left, right = st.columns([3, 2], gap="large")
with left:
    key = f"tokens {owner.name, query, by, view, scripts, kinds, lengths}"  # a new list drops the selection
    selected = st.dataframe(
        found, hide_index=True, on_select="rerun", selection_mode="single-row", height=430, key=key
    ).selection.rows
    with st.container(horizontal=True, vertical_alignment="center"):
        verb = "matches" if len(found) == 1 else "match"
        show.small(f"{counted(len(found), 'token')} {verb}. Select a row to see how it was built.")
        show.download("CSV", lambda: to_csv(found), "vocabulary.csv")
with right:
    first_word = 0 if query else int(((found["kind"] == "word") & (found["bytes"] > 3)).argmax())
    parts.token(owner, int(found["id"].iloc[selected[0] if selected else first_word]))
if job and counts is not None and picked and is_for(job, name, picked.name):
    show.command(job.shown)
