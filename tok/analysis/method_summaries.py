"""Sentences and tables about a tokenizer's training record, which the command line and the app share."""

from collections.abc import Mapping
from typing import Any

from tok.base.errors import listed
from tok.base.units import change, counted, short, signed_percent
from tok.tokenizer.record import FirstStage, ModelChange, OtherText, Parity

PARITY_COLUMNS = ("group", "premium, plain BPE", "premium", "tokens, plain BPE", "tokens", "change")
_TEXTS = {
    "dev": "the parallel text that was used to choose the merges",
    "val": "held-out text",
    "train": "training text",
}
_SECRET_NAMES = {
    "emails": ("e-mail address", "e-mail addresses"),
    "keys": ("key or other random string", "keys or other random strings"),
    "phone_numbers": ("phone number", "phone numbers"),
}


def about_model(model: ModelChange) -> str:
    """Say how many parameters an adapted model gained or lost, and whether it needs training."""
    before, after = model["source_parameters"], model["parameters"]
    rows = f"{model['source_rows']:,} to {model['rows']:,} rows"
    if after == before:
        text = f"The model keeps its {short(after)} parameters, as its {model['rows']:,} rows of embeddings suffice."
    else:
        difference = f"{'gains' if after > before else 'loses'} {counted(abs(after - before), 'parameter')}"
        totals = f"from {short(before)} to {short(after)} ({change(before, after)})"
        text = f"The model {difference}, {totals}. Its embeddings go from {rows}."
    if model["new_tokens"]:
        text += " Each new embedding starts as the mean of those that it replaces, and needs training before it helps."
    return text


def about_secrets(counts: Mapping[str, int]) -> str:
    """Say what training left out, or return an empty string if that is nothing."""
    kinds = []
    for kind, count in counts.items():
        singular, plural = _SECRET_NAMES[kind]
        if count:
            kinds.append(f"{count:,} {singular if count == 1 else plural}")
    if not kinds:
        return ""
    *others, last = kinds
    found = f"{', '.join(others)} and {last}" if others else last
    return f"No token was learned from the {found} in the training text."


def about_repeated_lines(repeated: Mapping[str, int]) -> str:
    if not repeated["lines"]:
        return "No long line was repeated in the training text."
    return (
        f"Learning skipped {counted(repeated['lines'], 'repeated line')}, {short(repeated['bytes'], 'B')} in all. "
        "Token counts are of the whole text."
    )


def about_other_text(languages: Mapping[str, OtherText]) -> str:
    """Say how many of the sample sentences an extension or a pruning has changed, and in which languages."""
    total = sum(each["sentences"] for each in languages.values())
    sample = f"{total} sample sentences in {counted(len(languages), 'language')}"
    changed = {name: each for name, each in languages.items() if each["changed"]}
    if not changed:
        return f"Other text: all {sample} keep their tokens."
    details = ", ".join(
        f"{each['changed']} in {name} ({change(each['before'], each['after'])} tokens)"
        for name, each in changed.items()
    )
    return f"Other text: of {sample}, {sum(each['changed'] for each in changed.values())} get other tokens: {details}."


def about_adapting(record: Mapping[str, Any]) -> list[str]:
    """Return the sentences that go under the figures of an extension or a pruning."""
    sentences = []
    if unknown := record.get("effect", {}).get("unknown"):
        sentences.append(
            f"Unknown tokens: {unknown['before']:,} before and {unknown['after']:,} after. "
            "Each loses text and can stand for a whole word, so fewer of them can mean more tokens."
        )
    if languages := record.get("other_text"):
        sentences.append(about_other_text(languages))
    return sentences


def about_stages(first: FirstStage) -> str:
    return (
        f"The first {first['vocab_size']:,} tokens lie inside words, and later ones may span up to four words. "
        "Cut to that size or less, it is plain BPE."
    )


def parity_rows(parity: Parity) -> list[tuple[str, float, float, int, int, str]]:
    """Return a row of PARITY_COLUMNS for each group, starting with the one that plain BPE compresses worst."""
    return [
        (
            name,
            each["plain_premium"],
            each["premium"],
            each["plain_tokens"],
            each["tokens"],
            signed_percent(each["change"]),
        )
        for name, each in sorted(parity["groups"].items(), key=lambda group: -group[1]["plain_premium"])
    ]


def about_parity(parity: Parity) -> str:
    measure = "tokens for the same text" if parity["on"] == "dev" else "tokens per byte"
    changes = sorted(((each["change"], name) for name, each in parity["groups"].items()), reverse=True)
    worse_off = listed((f"{name} ({signed_percent(rise)})" for rise, name in changes if rise > 0), most=5)
    outcome = "No group needs more tokens."
    if worse_off:
        outcome = f"These groups need more tokens than with plain BPE: {worse_off}."
    return (
        f"A group's premium is its {measure} divided by those of {parity['reference']}, the group that plain BPE "
        f"compresses best. It is measured on {_TEXTS[parity['on']]}. {outcome}"
    )
