"""`manifest.json`: written last, so a folder that has one is a finished export."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, Literal

from tok.base.displayed import Displayed
from tok.base.encoding_path import EncodingPath
from tok.base.errors import TokError, explain_os_errors
from tok.base.files import check_version, digest, parse_json, to_record
from tok.base.messages import Wording, opt, quoted
from tok.base.ownership import MANIFEST_FILE
from tok.base.redaction import redacted_record
from tok.base.staging import finish_interrupted
from tok.corpus.split.rules import AnySplit
from tok.options.exporting import MixOptions
from tok.pipeline.batch import Match
from tok.pipeline.diagnostics import Diagnostics
from tok.pipeline.documents import Totals

if TYPE_CHECKING:
    import pandas

SHARDS_FOLDER = "shards"


@dataclass
class ShardFile:
    path: str
    split: str
    tokens: int
    sha256: str
    size: int
    group: str | None = None  # where each group has shards of its own


@dataclass
class OtherFile:
    path: str
    sha256: str
    size: int


@dataclass
class HeldOutShare:
    documents: int
    tokens: int
    learned_tokens: int | None = field(default=None, kw_only=True)  # for conversations, the tokens with loss


@dataclass
class TrainingShare(HeldOutShare):
    epochs: float


@dataclass
class GroupRecord:
    train: TrainingShare
    val: HeldOutShare


@dataclass
class ChatTotals:
    sequences: int
    learned_tokens: int  # the tokens with loss
    fill: float | None  # the share of --seq-len that packed sequences use
    longest: int = 0  # the tokens of the longest sequence


@dataclass
class PackingTotals:
    sequences: int
    fill: float | None  # the share of --seq-len that the sequences use
    cut_documents: int  # those that are longer than a sequence


@dataclass
class Funnel:
    """What became of the documents. Those read, less those removed, plus those added, are held out or written."""

    read: int
    removed: dict[str, int]  # by reason
    added: dict[str, int]  # by reason
    held_out: int
    written: int  # to the training split

    def rows(self) -> list[tuple[str, int]]:
        """Return each step in words, with its documents. Those that are removed count as negative."""
        removed = [(Wording(f"removed: {quoted(reason)}"), -count) for reason, count in self.removed.items()]
        added = [(f"added: {reason}", count) for reason, count in self.added.items()]
        return [("read", self.read), *removed, *added, ("held out", self.held_out), ("written to train", self.written)]


@dataclass(repr=False)
class Manifest(Displayed):
    """The record of an export. The fields are the keys of `manifest.json`."""

    format: str
    dtype: Literal["uint16", "uint32", "int32"]
    vocab_size: int
    boundary_id: int
    boundary_token: str
    ids_before: list[int]  # the separators around each document
    ids_after: list[int]
    splits: dict[str, Totals]  # tokens include the separators
    files: list[ShardFile]
    side_files: list[OtherFile]  # indexes and the like
    tokenizer: str
    tokenizer_files: list[OtherFile]
    settings: dict[str, Any]
    split: AnySplit
    corpus: dict[str, Any]
    skipped: Diagnostics
    warnings: list[str]
    version: int = 1
    encoding_path: EncodingPath | None = None
    chat: dict[str, ChatTotals] | None = None  # by split, for conversations
    packing: dict[str, PackingTotals] | None = None  # by split, for packed text
    groups: dict[str, GroupRecord] = field(default_factory=dict)  # empty where there are too many
    funnel: Funnel | None = None  # None, like `duplicates`, in an export from before 0.3.0
    duplicates: int | None = None  # the documents that repeat an earlier one, whether they were removed or not
    contaminated: int = 0  # the documents that were left out for sharing text with a benchmark
    matches: list[Match] = field(default_factory=list)  # the first of those, with the items that they match

    @property
    def is_mixed(self) -> bool:
        return bool(self.groups) and any(self.settings.get(option.name) for option in MixOptions.declared())

    @property
    def shows_groups(self) -> bool:
        """Whether a result should list the groups: those of a mix, or the several sources of conversations."""
        return self.is_mixed or (self.chat is not None and len(self.groups) > 1)

    @property
    def duplicates_note(self) -> str | None:
        """A remark on duplicates that were counted and not removed."""
        if not self.duplicates or self.settings.get("dedup"):
            return None
        return Wording(f"Duplicates among those read: {self.duplicates:,}. {opt('dedup', True)} removes them.")

    def group_rows(self) -> list[dict[str, Any]]:
        """Return the figures of each group, under the names that a table gives them."""
        total = max(1, sum(group.train.tokens for group in self.groups.values()))
        rows = []
        for name, group in self.groups.items():
            train = group.train
            row: dict[str, Any] = {"group": name, "share": f"{train.tokens / total:.1%}"}
            row |= {"documents": train.documents, "tokens": train.tokens}
            if train.learned_tokens is not None:
                row["tokens with loss"] = train.learned_tokens
            rows.append(row | {"epochs": round(train.epochs, 3), "held-out tokens": group.val.tokens})
        return rows

    @property
    def every_file(self) -> list[ShardFile | OtherFile]:
        return [*self.files, *self.side_files, *self.tokenizer_files]

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame([vars(file) for file in self.files])


@explain_os_errors()
def read_manifest(folder: Path) -> Manifest:
    finish_interrupted(folder)
    if not (folder / MANIFEST_FILE).is_file():
        if folder.name == SHARDS_FOLDER and (folder.parent / MANIFEST_FILE).is_file():
            raise TokError(f"{folder} is only a part of an export. Give the folder above it, {folder.parent}.")
        raise TokError(
            f"{folder} has no {MANIFEST_FILE}: it is not an export, or the export did not finish. Run it again."
        )
    path = folder / MANIFEST_FILE
    content = parse_json(path.read_bytes(), path)
    check_version(content, Manifest.version, path)
    manifest = to_record(Manifest, redacted_record(content), path)
    for file in manifest.every_file:
        if PurePosixPath(file.path).is_absolute() or ".." in PurePosixPath(file.path).parts:
            raise TokError(f"{path} is damaged: it lists {file.path}, which is outside the folder.")
    return manifest


def group_folder(group: str | None) -> str:
    """Return a group's folder below the shards. A name that is not safe there is made so, and gains its digest."""
    if group is None:
        return ""
    safe = re.sub(r"[^\w-]+", "_", group)[:40]
    if safe == group and group not in ("", "cache"):
        return f"{group}/"
    return f"{safe}-{digest(group)[:8]}/"


def shard_folder_files(folder: Path) -> list[str]:
    """Return every file that a trainer might take for a shard: all but hidden files and trainers' caches."""
    below = (path.relative_to(folder) for path in sorted((folder / SHARDS_FOLDER).rglob("*")) if path.is_file())
    return [path.as_posix() for path in below if not (path.name.startswith(".") or is_cache(path))]


def is_cache(path: Path) -> bool:
    """Whether a path below a folder of shards is one that Megatron or the datasets library keeps its cache in."""
    return "cache" in path.parts or path.match("cache-*.arrow")
