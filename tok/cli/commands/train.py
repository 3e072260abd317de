"""`tok train`, `tok extend` and `tok prune`."""

from typing import TYPE_CHECKING, Any

import tok
from tok.base.units import change, signed_percent
from tok.cli.command import Output, command
from tok.cli.output import as_json, paragraphs, table
from tok.requests.training import ExtendRequest, PruneRequest, TrainRequest

if TYPE_CHECKING:
    from tok.api.names import Destination

_EXAMPLE = "Once upon a time, there was a little fox."


@command(TrainRequest)
def train(request: TrainRequest, json: bool) -> Output:
    """Train a tokenizer: a byte-level BPE, a Unigram or another kind.

    \b
      tok train sample --vocab-size 8192 --name first
      tok train sample --vocab-size 8192 --method superbpe
      tok train sample --vocab-size 8192 --method unigram
      tok train languages/ --method parity --dev translations/
      tok train data/ --pattern gpt2 --weight pl=3 -o tokenizer/
    """
    from tok.api.names import Destination
    from tok.api.train import run

    destination = Destination(request.saving, request.corpus.description[0], f"-{request.merging.method}")
    return _save(run(request), destination, json)


@command(ExtendRequest)
def extend(request: ExtendRequest, json: bool) -> Output:
    """Add tokens to a BPE, a Unigram or a WordPiece, keeping every old id.

    \b
      tok extend gpt2 polish/ --add 4000 --name gpt2-pl
      tok extend tokenizer.model hindi/ --add 4000 --script Devanagari -o extended/
      tok extend gpt2 --words terms.txt --special '<|tool|>' -o extended/
      tok extend gpt2 polish/ --add 4000 --model distilbert/distilgpt2 -o model/
    """
    from tok.api.extend import run
    from tok.api.names import Destination

    destination = Destination(request.saving, str(request.tokenizer), "-extended")
    return _save(run(request), destination, json)


@command(PruneRequest)
def prune(request: PruneRequest, json: bool) -> Output:
    """Remove the tokens that a corpus needs least, or those that you name.

    \b
      tok prune gpt2 english/ --vocab-size 16384 --name gpt2-small
      tok prune gpt2 --remove rawdownload --remove-ids 37574,30212 -o mended/
      tok prune my-model/ english/ --vocab-size 16384 --model my-model/ -o smaller/
    """
    from tok.api.names import Destination
    from tok.api.prune import run

    destination = Destination(request.saving, str(request.tokenizer), "-pruned")
    return _save(run(request), destination, json)


def _save(tokenizer: "tok.Tokenizer", destination: "Destination", json: bool) -> Output:
    """Save a new tokenizer, and describe it."""
    folder = destination.save(tokenizer)
    if json:
        facts = {"path": folder, "vocab_size": tokenizer.vocab_size, "special_ids": tokenizer.special_tokens}
        return as_json({**facts, **tokenizer.training})
    ids = tokenizer.encode(_EXAMPLE)
    what = "a model and its tokenizer" if "model" in tokenizer.training else "a tokenizer"
    return paragraphs(
        f"Saved {what} of {tokenizer.vocab_size:,} tokens to {folder}",
        (_figures(tokenizer) + _about_the_method(tokenizer.training)).lstrip("\n"),
        f"{_EXAMPLE}\n{ids}\n{tokenizer.decode(ids)}",
    )


def _figures(tokenizer: "tok.Tokenizer") -> str:
    record = tokenizer.training
    if effect := record.get("effect"):
        return _before_and_after(effect)
    if record["kind"] == "extended" and "train" not in record:
        return f"New tokens: {tokenizer.vocab_size - record['source_vocab_size']:,}, which id_map.json lists."
    if record["kind"] == "pruned":
        return ""
    return _counts_by_split(record)


def _before_and_after(effect: Any) -> str:
    from tok.analysis.measure.metrics import WEIGHED

    rows = [
        (name, group["before"], group["after"], change(group["before"], group["after"]))
        for name, group in effect["groups"].items()
    ]
    text = table((f"{effect['on']} text", "tokens before", "tokens after", "change"), rows)
    if len(rows) > 1:
        weighting = f", {WEIGHED}" if effect["weighted"] else ""
        text += f"\nIn all: {signed_percent(effect['change'])}{weighting}."
    return text


def _counts_by_split(record: Any) -> str:
    from tok.analysis.measure.metrics import WEIGHED

    rows = []
    for split in ("train", "val"):
        if counts := record.get(split):
            bytes_per_token = counts["bytes"] / counts["tokens"] if counts["tokens"] else None
            rows.append((split, counts["documents"], counts["bytes"], counts["tokens"], bytes_per_token))
    text = table(("", "documents", "bytes", "tokens", "bytes per token"), rows)
    if weighted := record.get("weighted_bytes_per_token"):
        text += f"\nHeld out: {weighted:.3f} bytes per token, {WEIGHED}."
    return text


def _about_the_method(record: Any) -> str:
    from tok.analysis import method_summaries as summaries

    text = ""
    for sentence in summaries.about_adapting(record):
        text += f"\n{sentence}"
    if secrets := summaries.about_secrets(record.get("secrets_left_out", {})):
        text += f"\n{secrets}"
    if repeated := record.get("repeated_lines"):
        text += f"\n{summaries.about_repeated_lines(repeated)}"
    if model := record.get("model"):
        text += f"\n\n{summaries.about_model(model)}"
    if first_stage := record.get("first_stage"):
        text += f"\n{summaries.about_stages(first_stage)}"
    if parity := record.get("parity"):
        premiums = table(summaries.PARITY_COLUMNS, summaries.parity_rows(parity))
        text += f"\n\n{premiums}\n{summaries.about_parity(parity)}"
    return text
