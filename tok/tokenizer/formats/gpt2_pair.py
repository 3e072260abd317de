"""Other libraries' vocabularies, rebuilt as a `tokenizer.json` that gives the same ids."""

import base64
import re
from collections.abc import Mapping
from typing import Any

from tok.base.errors import TokError
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.formats import proof
from tok.tokenizer.formats.tiktoken_ranks import Ranks, spec_from_ranks
from tok.tokenizer.hf import spec as specs

# What a tekken.json up to v7 implies.
_TEKKEN_SPECIALS = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]", "[TOOL_RESULTS]"),
    *("[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]", "[IMG_END]", "[PREFIX]", "[MIDDLE]"),
    *("[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]", "[TOOL_CONTENT]"),
)
_LOOKS_SPECIAL = re.compile(r"<.+>|\[.+\]")


def from_ranks(ranks: Ranks, pattern: str, specials: Mapping[str, int]) -> JsonFamily:
    family = JsonFamily.of(spec_from_ranks(ranks, pattern, specials))
    if example := proof.first_difference(
        family, proof.tiktoken_encoder(ranks, pattern, specials), extra=list(specials)
    ):
        raise TokError(
            f"With this pattern and these specials, tiktoken and tokenizers disagree. {example} "
            "The pattern must match every character, and no special may be a single piece."
        )
    return family


def from_tekken(content: Mapping[str, Any]) -> JsonFamily:
    config = content["config"]
    slots, size = config["default_num_special_tokens"], config["default_vocab_size"]
    specs.check_ids([slots, size])
    names = dict(enumerate(_TEKKEN_SPECIALS))
    if content.get("special_tokens"):
        names = {entry["rank"]: entry["token_str"] for entry in content["special_tokens"]}
    ranks = {
        base64.b64decode(entry["token_bytes"]): entry["rank"] + slots for entry in content["vocab"][: size - slots]
    }
    return from_ranks(ranks, config["pattern"], {names.get(slot, f"<SPECIAL_{slot}>"): slot for slot in range(slots)})


def from_gpt2_pair(vocab: dict[str, int], merges_text: str, pattern: str, specials: Mapping[str, int]) -> JsonFamily:
    """Neither file says which tokens are special: those that no merge builds and that look it are taken to be."""
    specs.check_ids(list(vocab.values()))
    merges = []
    for number, line in enumerate(merges_text.splitlines(), 1):
        if line.strip() and not (number == 1 and line.startswith("#version")):
            pair = line.split()
            if len(pair) != 2 or any(token not in vocab for token in (*pair, "".join(pair))):
                raise TokError(f"Line {number} of the merges is not two tokens that join to a third: {line[:60]!r}.")
            merges.append(pair)
    if "Ġ" not in vocab or any(pair[1].endswith("</w>") for pair in merges[:100]):
        raise TokError("This vocabulary is not byte-level in GPT-2's way. Use the model's tokenizer.json.")
    built = {"".join(pair) for pair in merges}
    implied = {token: i for token, i in vocab.items() if token not in built and _LOOKS_SPECIAL.fullmatch(token)}
    return JsonFamily.of(specs.byte_level_spec(vocab, merges, pattern, {**implied, **specials}))
