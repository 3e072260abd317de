"""`tok train`, `tok extend` and `tok prune`."""

from typing import TYPE_CHECKING

import tok
from tok.cli.command import Output, command
from tok.cli.output import as_json
from tok.display.text import paragraphs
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
    from tok.display.tokenizer import describe_training

    folder = destination.save(tokenizer)
    if json:
        facts = {"path": folder, "vocab_size": tokenizer.vocab_size, "special_ids": tokenizer.special_tokens}
        return as_json({**facts, **tokenizer.training})
    ids = tokenizer.encode(_EXAMPLE)
    what = "a model and its tokenizer" if "model" in tokenizer.training else "a tokenizer"
    return paragraphs(
        f"Saved {what} of {tokenizer.vocab_size:,} tokens to {folder}",
        *describe_training(tokenizer),
        f"An example: {_EXAMPLE}\nIts ids: {ids}\nDecoded again: {tokenizer.decode(ids)}",
    )
