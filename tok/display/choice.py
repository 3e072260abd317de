"""Shows a `Choice`."""

from typing import TYPE_CHECKING

from tok.choosing.result import COST, Choice
from tok.display.blocks import Blocks, Lines, Table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def headline(choice: Choice) -> str:
    return choice.headline


def describe(choice: Choice) -> Blocks:
    yield f"{choice.headline}."
    yield Table.of_records(choice.summary(), text_columns=3)
    yield COST
    yield choice.text
    yield Lines(choice.reasons)
    yield Lines(list(map(str, choice.requirements)), "Requirements:")
    yield Lines(choice.would_change, "What would change the choice:")
    yield Lines(choice.chosen.gives_up, "What it gives up:")


def charts(choice: Choice) -> dict[str, "Figure"]:
    from tok.charts.palette import Palette
    from tok.charts.size_charts import costs

    return {"Cost": costs(choice, Palette())}
