"""Parity-aware BPE (Foroutan et al. 2025, arXiv 2508.04796): the group that compresses worst chooses each merge."""

from collections.abc import Collection, Mapping

from tok.base.errors import OptionError, blamed_on, listed
from tok.base.messages import Wording, opt, quoted
from tok.corpus.plan import Plan
from tok.corpus.split_corpus import SplitCorpus
from tok.pipeline.documents import Documents
from tok.tokenizer.record import Parity, Share
from tok.tokenizer.tokenizer import Tokenizer
from tok.training.methods.bpe import PlainBpe
from tok.training.methods.method import Learned

_HOW_TO_GROUP = Wording(f"A group is a folder, a file, or a value of {opt('group_column')}.")


class ParityBpe(PlainBpe):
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
        from tok.training.merges import Merged  # these load Numba
        from tok.training.splitting import pretokens_of

        dev_texts = _read_by_group(self.dev) if self.dev else {}
        counted = self.count(start, corpus, by_group=True)
        groups = counted.by_group("train")
        _check_groups(groups, dev_texts if self.dev else None)
        dev = {name: pretokens_of(start.backend, dev_texts[name]) for name in groups if dev_texts}

        merger = self.merger(corpus)
        backend = merger.merge_with_parity(start.backend, groups, dev, size)
        plain = merger.merge_words(start.backend, counted, backend.vocab_size).backend  # to compare with
        learned = self.result(start, backend, size, counted)
        learned.warnings += _dev_warnings(dev_texts, groups)
        if learned.pretokens_cover_corpus:
            learned.tokens = merger.count_tokens(Merged(backend), counted)

        held_out = counted.by_group("val")
        if dev:
            on = "dev"
            measured = dev
        elif held_out.keys() == groups.keys() and all(counts.total_bytes() for counts in held_out.values()):
            on = "val"
            measured = held_out
        else:
            on = "train"
            measured = groups
        sizes = {name: counts.total_bytes() for name, counts in measured.items()}
        tokens = merger.tokens_by_group(backend, measured)
        plain_tokens = merger.tokens_by_group(plain, measured)
        learned.record["parity"] = _parity_record(on, sizes, tokens, plain_tokens)
        return learned


@blamed_on("dev")
def _read_by_group(dev: Plan) -> dict[str, Documents]:
    documents = Documents.of(list(dev.documents()))
    return {group: documents.take(rows) for group, rows in documents.groups.rows_by_value().items()}


def _check_groups(groups: Collection[str], dev_groups: Collection[str] | None) -> None:
    if len(groups) < 2:
        raise OptionError(
            "method",
            "parity needs training text in at least two groups, such as languages, and this corpus has only one: "
            f"{listed(groups)}. {quoted(_HOW_TO_GROUP)}",
        )
    if dev_groups is None:
        return
    if lacking := [name for name in groups if name not in dev_groups]:
        raise OptionError(
            "dev",
            f"needs the same text in each of the corpus's groups, and has none for {listed(lacking)}. "
            f"Its groups are: {listed(sorted(dev_groups)) or 'none'}. {quoted(_HOW_TO_GROUP)}",
        )


def _dev_warnings(dev: Mapping[str, Documents], groups: Collection[str]) -> list[str]:
    """Warn where the parallel text is missing, has groups that are not used, or seems not to be parallel."""
    if not dev:
        return [
            Wording(
                f"With no parallel text ({opt('dev')}), bytes per token were evened out. "
                "The same sentence may still take more tokens in some scripts, which need two or three times the bytes."
            )
        ]
    warnings: list[str] = []
    if unused := sorted(dev.keys() - set(groups)):
        warnings.append(
            Wording(
                f"There is no training text for some groups of {opt('dev')}, so they were left out: {listed(unused)}."
            )
        )
    lines = {
        name: sum(bool(line.strip()) for text in dev[name].texts() for line in text.splitlines()) for name in groups
    }
    fewest = min(lines, key=lines.__getitem__)
    most = max(lines, key=lines.__getitem__)
    if fewest != most:
        warnings.append(
            Wording(
                f"{opt('dev')} may not be parallel: "
                f"{most} has {lines[most]:,} lines and {fewest} has {lines[fewest]:,}. "
                "A group with more text seems to compress worse, and gets more merges."
            )
        )
    return warnings


def _parity_record(on: str, sizes: Mapping[str, int], tokens: Mapping[str, int], plain: Mapping[str, int]) -> Parity:
    """Record what each group pays with these merges and with plain BPE's, relative to the group that pays least."""

    def cost(counts: Mapping[str, int], name: str) -> float:
        """Parallel texts say the same, so their tokens compare directly. Other texts compare in tokens per byte."""
        return counts[name] / (1 if on == "dev" else sizes[name])

    names = [name for name in sizes if plain[name]]  # --max-memory may have left nothing of a small group
    reference = min(names, key=lambda name: cost(plain, name))
    groups: dict[str, Share] = {
        name: {
            "bytes": sizes[name],
            "tokens": tokens[name],
            "plain_tokens": plain[name],
            "premium": cost(tokens, name) / cost(tokens, reference),
            "plain_premium": cost(plain, name) / cost(plain, reference),
            "change": tokens[name] / plain[name] - 1,
        }
        for name in names
    }
    return {"on": on, "reference": reference, "groups": groups}
