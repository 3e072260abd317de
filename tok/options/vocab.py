"""The options of the verbs that list and check a vocabulary."""

import os
from dataclasses import dataclass

from tok.options.declaration import OptionGroup, option


@dataclass(frozen=True)
class CheckOptions(OptionGroup):
    model: str | None = option(
        None,
        "Find tokens that this model hardly learned: a Hub id, or a safetensors file or folder.",
        parse=os.fspath,
        metavar="MODEL",
    )


# The values of `show`, each with the name that the app gives that list.
TOKEN_LISTS = {
    name.lower().replace(" ", "-"): name
    for name in ("All", "Longest", "Most used", "Rare", "Unused", "Shared", "Only here", "Only in the other")
}
LISTS_BESIDE = ("shared", "only-here", "only-in-the-other")  # these need a second tokenizer


@dataclass(frozen=True)
class ListingOptions(OptionGroup):
    search: str | None = option(None, "List only the tokens that contain this.")
    search_by: str = option(
        "text", "How to read the search. An id may be a range, such as 100-200.", choices=("text", "id", "regex")
    )
    show: str = option("all", "Which tokens, in what order.", choices=tuple(TOKEN_LISTS))
    kind: tuple[str, ...] = option((), "Only tokens of this kind, such as word, number or fragment.", metavar="KIND")
    script: tuple[str, ...] = option((), "Only tokens in this script, such as Latin or Han.", metavar="SCRIPT")
    shortest: int | None = option(None, "Only tokens of at least this many bytes.", minimum=0)
    longest: int | None = option(None, "Only tokens of at most this many bytes.", minimum=1)
