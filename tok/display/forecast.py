"""Shows the `Forecast` of an export."""

from typing import TYPE_CHECKING

from tok.base.units import short
from tok.display.blocks import Blocks, Table
from tok.shards.export.mix.forecast import Forecast

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def headline(expected: Forecast) -> str:
    return f"about {short(expected.all_tokens)} tokens, which take {short(expected.disk_bytes, 'B')}"


def describe(expected: Forecast) -> Blocks:
    header = ["group", "available", "share", "tokens", "epochs", "held out", "disk"]
    rows = [
        [
            name,
            short(group.available),
            f"{group.share:.1%}",
            short(group.tokens),
            f"{group.epochs:.3g}",
            short(group.val_tokens),
            short(group.disk_bytes, "B"),
        ]
        for name, group in expected.groups.items()
    ]
    total = ["in all", "", "", short(expected.tokens), "", short(expected.val_tokens), short(expected.disk_bytes, "B")]
    rows.append(total)
    with_loss = [group.learned_tokens for group in expected.groups.values() if group.learned_tokens is not None]
    if with_loss:
        header.append("tokens with loss")
        for row, tokens in zip(rows, [*with_loss, sum(with_loss)], strict=True):
            row.append(short(tokens))
    yield "Estimates from a sample. Nothing was written."
    yield Table(header, rows)


def charts(expected: Forecast) -> dict[str, "Figure"]:
    from tok.charts.mix_chart import available_and_wanted

    groups = expected.largest_groups()
    available = {name: group.available for name, group in groups.items()}
    wanted = {name: group.tokens for name, group in groups.items()}
    return {"Available and wanted tokens": available_and_wanted(available, wanted)}
