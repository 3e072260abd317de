"""Draws the part of the Sizes page that recommends a vocabulary size for a model."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tok.analysis.measure.metrics import DEFINITIONS
from tok.analysis.sweep.size_advice import Model
from tok.analysis.sweep.size_reader import SizeReader
from tok.app.state import fields, view
from tok.app.widgets import show
from tok.base.units import short
from tok.charts import size_charts
from tok.options.measuring import SweepOptions


def draw(reader: SizeReader, name: str, verdict: DeltaGenerator) -> None:
    """Draw the model's fields and the cost curve, and put the recommendation into `verdict`."""
    with st.container(border=True), show.errors():
        show.subtitle(
            "Which size for my model?", "A larger vocabulary needs fewer tokens, but each costs more to predict."
        )
        with st.container(horizontal=True):
            parameters = fields.text("Parameters, without embeddings", "params", "124M", help="Such as `124M` or `7B`.")
            width = fields.text("Hidden size", "width", "768", help="The model's width, also called `d_model`.")
            budget = fields.text("Training tokens", "budget", "10B", help="Such as `10B` or `2T`.")
        model = SweepOptions.from_words({"model_params": parameters, "width": width, "token_budget": budget})
        advice = reader.advise(Model(model.model_params or 0, model.width or 0, model.token_budget))
        with verdict.container(horizontal=True, vertical_alignment="center"):
            if advice.recommended is None:
                show.notice("info", advice.withheld or "")
            else:
                answer = f"A vocabulary of {advice.recommended:,} tokens suits a model of {parameters} parameters."
                show.notice("success", f"{answer} Describe your own model below the curve.")
                st.button("Move the slider there", on_click=view.put, args=("size", advice.recommended))
        left, right = st.columns([3, 2], gap="large")
        with left:
            show.chart(size_charts.cost(advice, show.palette().colour(name)), "cost")
        with right:
            if advice.recommended is None:
                show.small("No size is advised. The note above the curve says why.")
                return
            tied = advice.recommended * advice.model.width
            figures = {
                "Recommended size": f"{advice.recommended:,}",
                "Size with the least compute": f"{advice.cheapest:,}",
                "Embedding parameters, tied / untied": f"{short(tied)} / {short(2 * tied)}",
                "Rare tokens": "too little text" if advice.rare_share is None else f"{advice.rare_share:.1%}",
                "By a published scaling law": f"{advice.published_estimate:,}",
            }
            definitions = {
                "Recommended size": (
                    "The smallest size whose compute to train on this text is within 1% of the lowest."
                ),
                "Rare tokens": DEFINITIONS["rare_share"],
                "By a published scaling law": "A second opinion, from Tao et al. 2024, who fitted it on English.",
            }
            show.metrics(figures, definitions)
            show.small(" ".join(advice.limits))
