"""The documents on which a comparison's tokenizers differ most."""

from tok.analysis.comparison import Comparison
from tok.base.errors import TokError
from tok.corpus.corpus import Corpus
from tok.corpus.plan import make_plan


def document_text(result: Comparison, part: int, position: int) -> str:
    """The text that was measured of one of a comparison's `differing` documents."""
    corpus = Corpus(*result.corpus["sources"], **result.corpus["options"])
    plan = make_plan(corpus, seed=result.seed, parallel=result.parallel)
    if not plan.fingerprint or plan.fingerprint != result.corpus["fingerprint"]:
        raise TokError("The corpus has changed since it was measured. Compare again.")
    document = plan.document(part, position)
    cut = result.split.held_out_from(document) if result.split else len(document.data)
    return (document.data[cut:] if result.on == "val" else document.data[:cut]).decode()
