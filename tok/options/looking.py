"""The options of the verbs that look into a vocabulary."""

import os
from dataclasses import dataclass

from tok.options.declaration import OptionGroup, option


@dataclass(frozen=True)
class CheckOptions(OptionGroup):
    model: str | None = option(
        None, "A Hub id, or a safetensors file or folder, for under-trained tokens.", parse=os.fspath, metavar="MODEL"
    )


TOKEN_LISTS = {
    name.lower().replace(" ", "-"): name
    for name in ("All", "Longest", "Most used", "Rare", "Unused", "Shared", "Only here", "Only in the other")
}
LISTS_BESIDE = ("shared", "only-here", "only-in-the-other")


@dataclass(frozen=True)
class ListingOptions(OptionGroup):
    search: str | None = option(None, "Only the tokens that hold this.")
    search_by: str = option("text", "An id may be a range, such as 100-200.", choices=("text", "id", "regex"))
    show: str = option("all", "Which tokens, in what order.", choices=tuple(TOKEN_LISTS))
    kind: tuple[str, ...] = option((), "Such as word, number or fragment.", metavar="KIND")
    script: tuple[str, ...] = option((), "Such as Latin or Han.", metavar="SCRIPT")
    shortest: int | None = option(None, "The fewest bytes.", least=0)
    longest: int | None = option(None, "The most bytes.", least=1)
