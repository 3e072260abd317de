"""`python -m benchmarks [SECTION]...` prints the table of docs/performance.md. `ROUNDS=5` repeats each job more."""

import os
import sys
import time

from benchmarks import (
    browser,
    chats,
    counting,
    families,
    filters,
    layouts,
    methods,
    mixing,
    packing,
    paths,
    scaling,
    sharing,
    speed,
    weights,
)
from benchmarks.timing import process

# Each section, with its rounds. The peers of those that have one are slow, or their ratios are far from 1.
USUAL = {
    speed.exporting: 3,
    speed.short_documents: 3,
    chats.chats: 2,
    speed.training: 2,
    paths.ten_tokenizers: 1,
    counting.counting: 1,
    sharing.sharing: 2,
    layouts.layouts: 1,
    paths.other_tokenizers: 1,
    mixing.mixing: 1,
    packing.packing: 1,
    filters.filters: 1,
    speed.slower_trainers: 1,
    methods.superbpe: 1,
    methods.repeated_lines: 1,
    methods.parity: 1,
    methods.bound: 1,
    families.families: 1,
    families.extending: 1,
    weights.weights: 1,
    speed.choosing: 1,
    speed.comparing: 1,
    speed.starting: 1,
    browser.app: 1,
}
ONLY_BY_NAME = {speed.patterns: 1, scaling.tenfold: 1, scaling.huge: 1}


def main(names: list[str]) -> None:
    rounds = USUAL | ONLY_BY_NAME
    by_name = {section.__name__: section for section in rounds}
    if unknown := set(names) - by_name.keys():
        sys.exit(f"Unknown section {unknown.pop()}. The sections are {', '.join(by_name)}.")
    process(sys.executable, "-m", "tok.app.server.warm_up")()
    print("| job | Tok | beside | time ratio |\n|---|---|---|---|", flush=True)
    failed = []
    for section in [by_name[name] for name in names] or USUAL:
        start = time.perf_counter()
        try:
            section(int(os.environ.get("ROUNDS", rounds[section])))
        except SystemExit as failure:  # The other sections' rows are still worth having.
            print(failure, file=sys.stderr)
            failed.append(section.__name__)
        print(f"{section.__name__} took {time.perf_counter() - start:.0f} s.", file=sys.stderr)
    if failed:
        sys.exit(f"These sections failed: {', '.join(failed)}.")


main(sys.argv[1:])
