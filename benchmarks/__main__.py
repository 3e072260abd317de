"""`python -m benchmarks [SECTION]...` prints the table of docs/performance.md."""

import os
import sys

from benchmarks import (
    browser,
    chats,
    counting,
    families,
    layouts,
    methods,
    mixing,
    packing,
    paths,
    scaling,
    sharing,
    speed,
)
from benchmarks.timing import process

ROUNDS = int(os.environ.get("ROUNDS", "3"))
SECTIONS = {
    section.__name__: section
    for section in (
        speed.exporting,
        chats.chats,
        sharing.sharing,
        layouts.layouts,
        speed.training,
        methods.superbpe,
        methods.repeated_lines,
        methods.parity,
        families.families,
        speed.choosing,
        speed.comparing,
        paths.other_tokenizers,
        paths.ten_tokenizers,
        speed.starting,
        counting.counting,
        browser.app,
        scaling.tenfold,
        mixing.mixing,
        packing.packing,
        scaling.huge,
    )
}

if unknown := set(sys.argv[1:]) - SECTIONS.keys():
    sys.exit(f"Unknown section {unknown.pop()}. The sections are {', '.join(SECTIONS)}.")
process(sys.executable, "-m", "tok.app.server.warm_up")()
print("| job | Tok | beside | time ratio |\n|---|---|---|---|")
for name in sys.argv[1:] or SECTIONS:
    SECTIONS[name](ROUNDS)
