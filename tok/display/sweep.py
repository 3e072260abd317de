"""Shows a `Sweep`."""

from typing import TYPE_CHECKING

from tok.analysis.measure.metrics import WEIGHED
from tok.analysis.sweep.curve import Sweep
from tok.analysis.sweep.size_advice import Advice
from tok.base import encoding_path
from tok.base.units import counted
from tok.display.blocks import Blocks, Lines, Table

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def headline(result: Sweep) -> str:
    sizes = f"{counted(len(result.sizes), 'size')} of {result.tokenizer}, up to {result.sizes[-1].vocab_size:,}"
    if result.advice and not result.advice.withheld:
        return f"{sizes}; {result.advice.recommended:,} is recommended"
    return sizes


def describe(result: Sweep) -> Blocks:
    yield _curve(result)
    if result.bound_note:
        yield f"{result.bound_verdict(result.sizes[-1].vocab_size)}\n{result.bound_note}"
    if not result.curves:
        yield encoding_path.describe([(result.tokenizer, result.encoding_path)])
    if result.advice and result.advice.withheld:
        yield result.advice.withheld
    elif result.advice:
        yield _recommendation(result.advice)
        yield Lines(result.advice.limits)


def charts(result: Sweep) -> dict[str, "Figure"]:
    from tok.charts import size_charts
    from tok.charts.palette import Palette

    palette = Palette()
    recommended = result.advice and result.advice.recommended
    chosen = next((size for size in result.sizes if size.vocab_size == recommended), result.sizes[-1])
    if result.curves or result.bound_note:
        figures = {"Bytes per token": size_charts.methods(result, palette)}
    else:
        figures = {"Bytes per token": size_charts.curve(result, [], chosen, palette)}
    if len(result.group_bytes) > 1 and result.curves:
        figures["By group"] = size_charts.methods_by_group(result, chosen.vocab_size, palette)
    elif len(result.group_bytes) > 1:
        figures["By group"] = size_charts.curves_by_group(result, chosen)
    if result.advice and not result.advice.withheld:
        figures["Cost"] = size_charts.cost(result.advice, palette.colour(result.tokenizer))
    return figures


def _curve(result: Sweep) -> Table:
    header = ["vocabulary", "tokens", "bytes per token"]
    sizes = [size for curve in result.all_curves for size in curve.sizes]
    rows: list[list[object]] = [[size.vocab_size, size.tokens, size.fair_bytes_per_token] for size in sizes]
    if any(size.train_bytes_per_token is not None for size in sizes):
        header.append("on training text")
        for row, size in zip(rows, sizes, strict=True):
            row.append(size.train_bytes_per_token)
    if result.bound_note:
        header += ["fewest possible", "could save at most"]
        for row, size in zip(rows, sizes, strict=True):
            row += [size.min_tokens, f"{size.most_saved:.1%}"]
    if result.curves:
        header.insert(0, "method")
        for row, name in zip(rows, (curve.label for curve in result.curves for _ in curve.sizes), strict=True):
            row.insert(0, name)
    note = f"Bytes per token are of held-out text, {WEIGHED}." if result.sizes[0].weighted_bytes_per_token else None
    return Table(header, rows, text_columns=1 if result.curves else 0, note=note)


def _recommendation(advice: Advice) -> Lines:
    lines = [
        f"Recommended: {advice.recommended:,}, the smallest size whose training compute is within 1% of the lowest (at "
        f"{advice.cheapest:,}).",
        f"Embedding parameters: {advice.embedding_parameters_tied:,} tied, twice that untied.",
        f"A published scaling law for English (Tao et al. 2024) suggests {advice.published_estimate:,}.",
    ]
    if advice.rare_share is not None:
        lines.append(
            f"Rare tokens, which training would see under 100 times: {advice.rare_share:.1%} of the vocabulary."
        )
    return Lines(lines)
