"""Options, declared once for Python, the command line, the app and the stored records."""

from tok.options import chats, exporting, groups, measuring, training, vocab
from tok.options.declaration import OptionGroup

_RUN = groups.SplitOptions, groups.WorkerOptions

# Each verb's keywords. Reading options go to its `Corpus`.
OF_VERB: dict[str, tuple[type[OptionGroup], ...]] = {
    "train": (training.VocabularyOptions, training.MergingOptions, *_RUN),
    "extend": (training.ExtensionOptions, training.MergingOptions, *_RUN),
    "prune": (training.PruningOptions, *_RUN),
    "compare": (measuring.ComparisonOptions, chats.ChatOptions, *_RUN),
    "sweep": (measuring.SweepOptions, *_RUN),
    "choose": (measuring.ChoiceOptions, *_RUN),
    "count": (measuring.CountOptions, chats.ChatOptions, groups.WorkerOptions),
    "diff": (measuring.DiffOptions, groups.WorkerOptions),
    "export": (exporting.ShardOptions, exporting.MixOptions, exporting.ChatShardOptions, *_RUN),
    "check": (vocab.CheckOptions, groups.WorkerOptions),
    "vocab": (vocab.ListingOptions, groups.WorkerOptions),
    "inspect": (exporting.InspectionOptions,),
    "convert": (groups.ConversionOptions, groups.RankFileOptions),
    "prepare": (training.PreparationOptions,),
}
