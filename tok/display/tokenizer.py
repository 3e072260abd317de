"""Shows a `Tokenizer`, with what its training found if Tok made it."""

from typing import TYPE_CHECKING, Any

from tok.analysis import method_summaries as summaries
from tok.analysis.measure.metrics import WEIGHED
from tok.base.errors import TokError, listed
from tok.base.units import change, signed_percent
from tok.display.blocks import Blocks, Lines, Table
from tok.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_SPECIAL_TOKENS_SHOWN = 8


def describe(tokenizer: Tokenizer) -> Blocks:
    lines = [f"{tokenizer.name}: {tokenizer.kind}, {tokenizer.vocab_size:,} tokens"]
    if special := [f"{token} ({token_id})" for token, token_id in tokenizer.special_tokens.items()]:
        lines.append(f"Special tokens: {listed(special, _SPECIAL_TOKENS_SHOWN)}")
    yield Lines(lines)
    yield from describe_training(tokenizer)


def describe_training(tokenizer: Tokenizer) -> Blocks:
    record: Any = tokenizer.training
    if record.get("kind") not in ("trained", "extended", "pruned"):  # Any figures are those of another vocabulary.
        return
    if effect := record.get("effect"):
        yield _before_and_after(effect)
    elif record["kind"] == "extended" and "train" not in record:
        yield f"New tokens: {tokenizer.vocab_size - record['source_vocab_size']:,}, which id_map.json lists."
    elif record["kind"] != "pruned":
        yield _counts_by_split(record)
    yield _about_the_method(record)
    if model := record.get("model"):
        yield summaries.about_model(model)
    if parity := record.get("parity"):
        yield Table(summaries.PARITY_COLUMNS, summaries.parity_rows(parity), note=summaries.about_parity(parity))


def charts(tokenizer: Tokenizer) -> dict[str, "Figure"]:
    from tok.charts.palette import slot_colour
    from tok.charts.size_charts import gain

    record: Any = tokenizer.training
    if "gain" not in record:
        raise TokError("Only a tokenizer that was extended on a corpus has a chart. Try `tok.sweep(...).plot()`.")
    return {"What each added token saves": gain(record["gain"], slot_colour(0))}


def _before_and_after(effect: Any) -> Table:
    rows = [
        (name, group["before"], group["after"], change(group["before"], group["after"]))
        for name, group in effect["groups"].items()
    ]
    note = None
    if len(rows) > 1:
        weighting = f", {WEIGHED}" if effect.get("weighted") else ""
        # A record of release 0.1 has no `change`.
        overall = signed_percent(effect["change"]) if "change" in effect else change(effect["before"], effect["after"])
        note = f"In all: {overall}{weighting}."
    return Table((f"{effect['on']} text", "tokens before", "tokens after", "change"), rows, note=note)


def _counts_by_split(record: Any) -> Table:
    rows = []
    for split in ("train", "val"):
        if counts := record.get(split):
            bytes_per_token = counts["bytes"] / counts["tokens"] if counts["tokens"] else None
            rows.append((split, counts["documents"], counts["bytes"], counts["tokens"], bytes_per_token))
    weighted = record.get("weighted_bytes_per_token")
    note = f"Held out: {weighted:.3f} bytes per token, {WEIGHED}." if weighted else None
    return Table(("", "documents", "bytes", "tokens", "bytes per token"), rows, note=note)


def _about_the_method(record: Any) -> Lines:
    lines = summaries.about_adapting(record)
    if secrets := summaries.about_secrets(record.get("secrets_left_out", {})):
        lines.append(secrets)
    if repeated := record.get("repeated_lines"):
        lines.append(summaries.about_repeated_lines(repeated))
    if first_stage := record.get("first_stage"):
        lines.append(summaries.about_stages(first_stage))
    return Lines(lines)
