"""Shows why a Unigram split the word of a clicked token as it did."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape

import streamlit as st

import tok
from tok.analysis.token_spelling import readable
from tok.analysis.unigram_splits import Part, Split, UnigramScores
from tok.app.widgets import show

_OTHERS_SHOWN = 4

_scores_of = lru_cache(4)(UnigramScores.of)


def draw(tokenizer: "tok.Tokenizer", ids: Sequence[int], token_id: int) -> bool:
    """Draw the best splits of the first word that has the token. Return whether scores chose that token at all."""
    scores = _scores_of(tokenizer.backend)
    chosen = scores and scores.word_at(ids, ids.index(token_id))
    if not (scores and chosen):
        return False
    word = "".join(part.text for part in chosen.parts)
    others = [split for split in scores.best_splits(word, _OTHERS_SHOWN + 1) if split != chosen][:_OTHERS_SHOWN]
    detail = f"the first word with token {token_id}, under {tokenizer.name}"
    show.subtitle(f"Why {readable(word.encode())} is split this way", detail, show.palette().colour(tokenizer.name))
    rows = [_row_html(chosen, "this split"), *(_row_html(split, _difference(split, chosen)) for split in others)]
    head = "<tr><th>Tokens and their scores</th><th>Sum</th><th></th></tr>"
    st.html(f'<table class="splits">{head}{"".join(rows)}</table>')
    explanation = "A Unigram takes the split whose scores have the highest sum."
    if not others:
        explanation += " Its tokens can spell this word in no other way."
    elif others[0].score == chosen.score:
        explanation += " In a tie, the longest last token wins."
    show.small(explanation)
    return True


def _difference(split: Split, chosen: Split) -> str:
    difference = split.score - chosen.score
    if not difference:
        return "tied"
    return f"{abs(difference):.2f} {'lower' if difference < 0 else 'higher'}"


def _row_html(split: Split, remark: str) -> str:
    chips = "".join(map(_part_html, split.parts))
    return f'<tr><td><div class="chips">{chips}</div></td><td>{split.score:.2f}</td><td>{remark}</td></tr>'


def _part_html(part: Part) -> str:
    caption = f"{part.score:.2f}" if part.is_token else f"{part.score:.2f}, no token"
    return f"<bdi><bdi>{escape(readable(part.text.encode()))}</bdi><small>{caption}</small></bdi>"
