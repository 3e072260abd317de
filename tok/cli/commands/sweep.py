"""`tok sweep`."""

import tok
from tok.base import encoding_path
from tok.cli.command import Output, command
from tok.cli.output import as_json, paragraphs, table
from tok.requests.measuring import SweepRequest


@command(SweepRequest)
def sweep(request: SweepRequest, json: bool) -> Output:
    """Measure a BPE at every smaller vocabulary size, or compare methods at a few.

    \b
      tok sweep data/ -t mine --on val --model-params 300M --width 1024
      tok sweep data/ -t gpt2 --sizes 1024,4096,16384
      tok sweep data/ --method bpe --method unigram --on val
      tok sweep data/ -t mine --sizes 8192 --bound
    """
    from tok.api.sweep import run

    result = run(request)
    if json:
        return as_json(result)
    path = None if result.curves else encoding_path.describe([(result.tokenizer, result.encoding_path)])
    return paragraphs(_curve(result, with_train=request.options.with_train), _bound(result), path, _advice(result))


def _curve(result: "tok.Sweep", *, with_train: bool) -> str:
    header = ["vocabulary", "tokens", "bytes per token"]
    sizes = [size for curve in result.all_curves for size in curve.sizes]
    rows: list[list[object]] = [[size.vocab_size, size.tokens, size.fair_bytes_per_token] for size in sizes]
    if with_train:
        header.append("on training text")
        for row, size in zip(rows, sizes, strict=True):
            row.append(size.train_bytes_per_token)
    if result.bound_note:
        header += ["fewest possible", "could save at most"]
        for row, size in zip(rows, sizes, strict=True):
            row += [size.min_tokens, f"{size.most_saved:.1%}"]
    if result.curves:
        header.insert(0, "method")
        for row, name in zip(rows, (curve.name for curve in result.curves for _ in curve.sizes), strict=True):
            row.insert(0, name)
    text = table(header, rows, text_columns=1 if result.curves else 0)
    if result.sizes[0].weighted_bytes_per_token:
        from tok.analysis.measure.metrics import WEIGHED

        text += f"\nBytes per token are of held-out text, {WEIGHED}."
    return text


def _bound(result: "tok.Sweep") -> str | None:
    if not result.bound_note:
        return None
    return f"{result.bound_verdict(result.sizes[-1].vocab_size)}\n{result.bound_note}"


def _advice(result: "tok.Sweep") -> str | None:
    advice = result.advice
    if not advice:
        return None
    if advice.withheld:
        return advice.withheld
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
    return paragraphs("\n".join(lines), "\n".join(advice.limits))
