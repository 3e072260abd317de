"""Options, declared once for Python, the command line, the app and the stored records."""

from tok.options import groups, looking
from tok.options.declaration import OptionGroup

_RUN = groups.SplitOptions, groups.WorkerOptions

# Each verb's keywords. Reading options go to its `Corpus`.
OF_VERB: dict[str, tuple[type[OptionGroup], ...]] = {
    "train": (groups.VocabularyOptions, groups.MergingOptions, *_RUN),
    "extend": (groups.ExtensionOptions, groups.MergingOptions, *_RUN),
    "prune": (groups.PruningOptions, *_RUN),
    "compare": (groups.ComparisonOptions, groups.ChatOptions, *_RUN),
    "sweep": (groups.SweepOptions, *_RUN),
    "choose": (groups.ChoiceOptions, *_RUN),
    "count": (groups.CountOptions, groups.ChatOptions, groups.WorkerOptions),
    "diff": (groups.DiffOptions, groups.WorkerOptions),
    "export": (groups.ShardOptions, groups.MixOptions, groups.ChatShardOptions, *_RUN),
    "check": (looking.CheckOptions, groups.WorkerOptions),
    "vocab": (looking.ListingOptions, groups.WorkerOptions),
    "inspect": (groups.InspectionOptions,),
    "convert": (groups.ConversionOptions, groups.RankFileOptions),
    "prepare": (groups.PreparationOptions,),
}
