"""Shows where two tokenizers of a comparison differ: the documents and pre-tokens, each of which opens in Explore."""

from itertools import combinations

import streamlit as st

import tok
from tok.analysis.compare.pretoken_gaps import PretokenGap
from tok.analysis.token_spelling import readable
from tok.app import navigation
from tok.app.compare.differing_pretokens import largest_gaps
from tok.app.jobs import freshness
from tok.app.state import fields
from tok.app.widgets import show, tokenizer_diff
from tok.base.errors import TokError
from tok.base.units import counted, short
from tok.requests.measuring import CompareRequest
from tok.workspace.jobs import Job

Pair = tuple[str, str]
Measured = tuple[str, str]  # This is a tokenizer's reference, and the SHA-256 that it had when it was measured.


def differences(comparison: "tok.Comparison", job: Job) -> None:
    compared = map(str, job.request(CompareRequest).tokenizers)
    picked = dict(zip((each.tokenizer for each in comparison.results), compared, strict=True))
    pairs = {" and ".join(pair): pair for pair in combinations(picked, 2)}
    if not pairs:
        return
    chosen = next(iter(pairs))
    if len(pairs) > 1:
        chosen = fields.choice(st.selectbox, "Between", "between", list(pairs), chosen)
    pair = pairs[chosen]
    refs = [picked[name] for name in pair]
    hashes = {each.tokenizer: each.sha256 for each in comparison.results}
    measured = [(picked[name], hashes[name]) for name in pair]
    tokenizer_diff.draw(refs, lambda: [freshness.unchanged(*each) for each in measured])
    _documents(comparison, job, pair, refs)
    _pretokens(comparison, job, pair, measured)


def _documents(comparison: "tok.Comparison", job: Job, pair: Pair, refs: list[str]) -> None:
    documents = [each for each in comparison.differing if (each.tokenizer, each.against) == pair]
    if not documents:
        return
    how = "By the ratio of token counts, either way, among up to 10,000 sampled documents."
    st.subheader("Documents on which they differ most", anchor=False, help=how)
    with st.container(gap="xxsmall"):
        for index, each in enumerate(sorted(documents, key=lambda each: each.tokens / max(1, each.tokens_against))):
            counts = _counts(pair, (each.tokens, each.tokens_against))
            if _row_with_button(f"differing {index}", f"{each.group}, {short(each.bytes, 'B')}: {counts}"):
                with show.errors():
                    text = freshness.measured_text(comparison, job.corpus, each.part, each.position)
                    navigation.go("explore", mode="Text", text=text, t=refs)


def _pretokens(comparison: "tok.Comparison", job: Job, pair: Pair, measured: list[Measured]) -> None:
    how = "Text is cut wherever both end a token. These pieces add most to the difference in tokens, either way."
    st.subheader("Words and symbols that account for the difference", anchor=False, help=how)
    try:
        gaps, size = _cached_gaps(job.id, pair, comparison, job.corpus, measured)
    except TokError as error:  # The comparison itself is still valid.
        show.small(error.message)
        return
    with st.container(gap="xxsmall"):
        for index, each in enumerate(gaps):
            counts = f"{counted(each.occurrences, 'time')}: {_counts(pair, each.tokens)} ({each.difference:+,})"
            if _row_with_button(f"piece {index}", counts, readable(each.text.encode())):
                navigation.go("explore", mode="Text", text=each.text, t=[ref for ref, _ in measured])
    what = "the messages' own text" if comparison.settings.get("chat") else "the text"
    scope = f"In {short(size, 'B')} of {what}"
    scope += "." if gaps else ", no piece takes more tokens with either."
    if size < comparison.results[0].bytes:
        scope += " The command tok diff reads all of a corpus."
    show.small(scope)


@st.cache_data(max_entries=32, show_spinner="Looking for the pieces")
def _cached_gaps(
    job_id: str, pair: Pair, _result: "tok.Comparison", _corpus: str, _measured: list[Measured]
) -> tuple[list[PretokenGap], int]:
    return largest_gaps(_result, _corpus, _measured)


def _counts(pair: Pair, tokens: tuple[int, int]) -> str:
    return f"{counted(tokens[0], 'token')} with {pair[0]}, {tokens[1]:,} with {pair[1]}"


def _row_with_button(key: str, text: str, pretoken: str | None = None) -> bool:
    """Draw a row with an Open in Explore button, and return whether that was pressed."""
    with st.container(horizontal=True, vertical_alignment="center"):
        is_opened = st.button("Open in Explore", key=key, type="tertiary", icon=":material/open_in_new:")
        st.text(text, width=540 if pretoken else "stretch")
        if pretoken:
            show.tokens([pretoken])
    return is_opened
