"""Parity-aware BPE (Foroutan et al. 2025, arXiv 2508.04796): the group that is worst off chooses each merge."""

from collections.abc import Collection, Mapping

from tok.base.errors import OptionError, blamed_on, listed
from tok.base.messages import Wording, opt, quoted
from tok.corpus.plan import Plan
from tok.corpus.split_corpus import SplitCorpus
from tok.tokenizer.record import Parity, Share
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.methods.method import Learned, Method

_HOW_TO_GROUP = Wording(f"A group is a folder, a file, or a value of {opt('group_column')}.")


class ParityBpe(Method):
    title = "Parity-aware BPE: fair to each language"
    explanation = "Each merge helps the language that compresses worst. Small ones need fewer tokens, large ones more."
    own_options = ("dev",)

    def check(self, start: Tokenizer, size: int) -> None:
        for name in ("weight", "mix"):
            if getattr(self.options, name):
                raise OptionError(
                    name, f"cannot go with {opt('method', 'parity')}, which settles each group's share itself."
                )

    def learn(self, start: Tokenizer, size: int, corpus: SplitCorpus) -> Learned:
        from tok.training import merges  # these load Numba
        from tok.training.counting import count_pieces, pieces_of

        backend, threads, texts = start.backend, corpus.threads, _texts(self.dev) if self.dev else {}
        counted = self.counted or count_pieces(corpus, backend, self.options, by_group=True)
        groups, held_out = counted.by_group("train"), counted.by_group("val")
        _check_groups(groups, texts if self.dev else None)
        dev = {name: pieces_of(backend, texts[name]) for name in groups if texts}
        wanted, least, cap = size - backend.vocab_size, self.options.min_frequency, self.options.max_piece_bytes
        fair = merges.with_fair_merges(backend, groups, dev, wanted, least, cap, threads)
        plain, _ = merges.with_more_merges(backend, counted, fair.vocab_size - backend.vocab_size, least, cap, threads)

        learned = self._learned(start, fair, size, counted)
        learned.warnings += _doubts(texts, groups)
        if learned.is_countable:
            learned.tokens = merges.count_tokens(merges.Merged(fair, None), counted, threads)
        is_held_out = held_out.keys() == groups.keys() and all(map(merges.byte_count, held_out.values()))
        on, judged = ("dev", dev) if dev else ("val", held_out) if is_held_out else ("train", groups)
        sizes = {name: merges.byte_count(pieces) for name, pieces in judged.items()}
        ours, plains = (merges.tokens_by_group(each, judged, threads) for each in (fair, plain))
        learned.record["parity"] = _parity(on, sizes, ours, plains)
        return learned


@blamed_on("dev")
def _texts(dev: Plan) -> dict[str, list[bytes]]:
    texts: dict[str, list[bytes]] = {}
    for document in dev.documents():
        texts.setdefault(document.group, []).append(document.data)
    return texts


def _check_groups(groups: Collection[str], in_dev: Collection[str] | None) -> None:
    if len(groups) < 2:
        raise OptionError(
            "method",
            "parity needs training text in at least two groups, such as languages, and this corpus has only one: "
            f"{listed(groups)}. {quoted(_HOW_TO_GROUP)}",
        )
    if in_dev is not None and (lacking := [name for name in groups if name not in in_dev]):
        raise OptionError(
            "dev",
            f"needs the same text in each of the corpus's groups, and has none for {listed(lacking)}. "
            f"Its groups are: {listed(sorted(in_dev)) or 'none'}. {quoted(_HOW_TO_GROUP)}",
        )


def _doubts(dev: Mapping[str, list[bytes]], groups: Collection[str]) -> list[str]:
    if not dev:
        return [
            Wording(
                f"With no parallel text ({opt('dev')}), bytes per token were evened out. "
                "The same sentence may still take more tokens in some scripts, which need two or three times the bytes."
            )
        ]
    doubts: list[str] = []
    if unused := sorted(dev.keys() - set(groups)):
        doubts.append(
            Wording(
                f"There is no training text for some groups of {opt('dev')}, so they were left out: {listed(unused)}."
            )
        )
    lines = {name: sum(bool(line.strip()) for text in dev[name] for line in text.splitlines()) for name in groups}
    fewest, most = min(lines, key=lines.__getitem__), max(lines, key=lines.__getitem__)
    if fewest != most:
        doubts.append(
            Wording(
                f"{opt('dev')} may not be parallel: "
                f"{most} has {lines[most]:,} lines and {fewest} has {lines[fewest]:,}. "
                "A group with more text seems to compress worse, and gets more merges."
            )
        )
    return doubts


def _parity(on: str, sizes: Mapping[str, int], tokens: Mapping[str, int], plain: Mapping[str, int]) -> Parity:
    def price(counts: Mapping[str, int], name: str) -> float:
        return counts[name] / (1 if on == "dev" else sizes[name])

    names = [name for name in sizes if plain[name]]  # --max-memory may have left nothing of a small group
    reference = min(names, key=lambda name: price(plain, name))
    groups: dict[str, Share] = {
        name: {
            "bytes": sizes[name],
            "tokens": tokens[name],
            "plain_tokens": plain[name],
            "premium": price(tokens, name) / price(tokens, reference),
            "plain_premium": price(plain, name) / price(plain, reference),
            "change": tokens[name] / plain[name] - 1,
        }
        for name in names
    }
    return {"on": on, "reference": reference, "groups": groups}
