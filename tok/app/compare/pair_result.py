"""Where two of a comparison's tokenizers differ: documents and pieces, each of which opens in Explore."""

from itertools import combinations

import streamlit as st

import tok
from tok.analysis.compare.pretoken_gaps import PieceGap
from tok.analysis.token_spelling import readable
from tok.app import navigation
from tok.app.compare.differing_pretokens import differing_pieces
from tok.app.jobs import freshness
from tok.app.state import view
from tok.app.widgets import show, tokenizer_diff
from tok.base.errors import TokError
from tok.base.units import counted, short
from tok.requests.measuring import CompareRequest
from tok.workspace.jobs import Job

Pair = tuple[str, str]
Measured = tuple[str, str]  # a reference, and the SHA-256 that it had then


def differences(comparison: "tok.Comparison", job: Job) -> None:
    compared = map(str, job.request(CompareRequest).tokenizers)
    picked = dict(zip((each.tokenizer for each in comparison.results), compared, strict=True))
    if not (pairs := {" and ".join(pair): pair for pair in combinations(picked, 2)}):
        return
    chosen = next(iter(pairs))
    pair = pairs[view.choice(st.selectbox, "Between", "between", list(pairs), chosen) if len(pairs) > 1 else chosen]
    refs = [picked[name] for name in pair]
    hashes = {each.tokenizer: each.sha256 for each in comparison.results}
    measured = [(picked[name], hashes[name]) for name in pair]
    tokenizer_diff.draw(refs, lambda: [freshness.unchanged(*each) for each in measured])
    _documents(comparison, job, pair, refs)
    _pieces(comparison, job, pair, measured)


def _documents(comparison: "tok.Comparison", job: Job, pair: Pair, refs: list[str]) -> None:
    if not (documents := [each for each in comparison.differing if (each.tokenizer, each.against) == pair]):
        return
    how = "By the ratio of token counts, either way, among up to 10,000 sampled documents."
    st.subheader("Documents on which they differ most", anchor=False, help=how)
    with st.container(gap="xxsmall"):
        for index, each in enumerate(sorted(documents, key=lambda each: each.tokens / max(1, each.tokens_against))):
            counts = _counts(pair, (each.tokens, each.tokens_against))
            if _is_opened(f"differing {index}", f"{each.group}, {short(each.bytes, 'B')}: {counts}"):
                with show.errors():
                    text = freshness.measured_text(comparison, job.corpus, each.part, each.position)
                    navigation.go("explore", mode="Text", text=text, t=refs)


def _pieces(comparison: "tok.Comparison", job: Job, pair: Pair, measured: list[Measured]) -> None:
    how = "Text is cut wherever both end a token. These pieces add most to the difference in tokens, either way."
    st.subheader("Words and symbols that account for the difference", anchor=False, help=how)
    try:
        pieces, size = _found(job.id, pair, comparison, job.corpus, measured)
    except TokError as error:  # the comparison itself still stands
        show.small(error.message)
        return
    with st.container(gap="xxsmall"):
        for index, each in enumerate(pieces):
            counts = f"{counted(each.occurrences, 'time')}: {_counts(pair, each.tokens)} ({each.difference:+,})"
            if _is_opened(f"piece {index}", counts, readable(each.text.encode())):
                navigation.go("explore", mode="Text", text=each.text, t=[ref for ref, _ in measured])
    what = "the messages' own text" if comparison.settings.get("chat") else "the text"
    scope = f"In {short(size, 'B')} of {what}" + ("" if pieces else ", no piece takes more tokens with either")
    show.small(
        f"{scope}." + (" The command tok diff reads all of a corpus." if size < comparison.results[0].bytes else "")
    )


@st.cache_data(max_entries=32, show_spinner="Looking for the pieces")
def _found(
    job_id: str, pair: Pair, _result: "tok.Comparison", _corpus: str, _measured: list[Measured]
) -> tuple[list[PieceGap], int]:
    return differing_pieces(_result, _corpus, _measured)


def _counts(pair: Pair, tokens: tuple[int, int]) -> str:
    return f"{counted(tokens[0], 'token')} with {pair[0]}, {tokens[1]:,} with {pair[1]}"


def _is_opened(key: str, text: str, piece: str | None = None) -> bool:
    with st.container(horizontal=True, vertical_alignment="center"):
        is_opened = st.button("Open in Explore", key=key, type="tertiary", icon=":material/open_in_new:")
        st.text(text, width=540 if piece else "stretch")
        if piece:
            show.tokens([piece])
    return is_opened
