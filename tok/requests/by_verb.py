"""Every request by its verb. This is not in `__init__.py`, so that a command need import only its own."""

from tok.requests.measuring import CompareRequest, CountRequest, DiffRequest, SweepRequest
from tok.requests.request import Request
from tok.requests.shards import ExportRequest, InspectRequest, PrepareRequest, VerifyRequest
from tok.requests.text import DecodeRequest, EncodeRequest
from tok.requests.training import ChooseRequest, ExtendRequest, PruneRequest, TrainRequest
from tok.requests.vocabulary import CheckRequest, ConvertRequest, VocabRequest

# Where two verbs label an option differently, the app's messages use the label of the earlier one.
_ALL: tuple[type[Request], ...] = (
    TrainRequest,
    ExtendRequest,
    PruneRequest,
    CompareRequest,
    SweepRequest,
    ChooseRequest,
    CountRequest,
    DiffRequest,
    ExportRequest,
    CheckRequest,
    VocabRequest,
    InspectRequest,
    ConvertRequest,
    PrepareRequest,
    VerifyRequest,
    EncodeRequest,
    DecodeRequest,
)
REQUESTS = {request.verb: request for request in _ALL}
