"""White-box encryption: a server holds the `Key`, and each device only `Tables`.

The stubs in `_native.pyi` document each call.
"""

from . import _pickling as _pickling
from ._device import Device, Reply, Signer, StreamedReply, Transport
from ._native import (
    Access,
    Content,
    DeviceKey,
    Endpoint,
    Error,
    Key,
    MemoryStore,
    Messenger,
    NeedsAdmissionError,
    Options,
    RecordError,
    RefusedError,
    ReplayedError,
    Service,
    Tables,
    WrongKeyError,
    WrongUseError,
    sealed_by,
    suites,
)
from ._records import RecordStore
from ._streams import Reader, Writer

__all__ = [
    "Access",
    "Content",
    "Device",
    "DeviceKey",
    "Endpoint",
    "Error",
    "Key",
    "MemoryStore",
    "Messenger",
    "NeedsAdmissionError",
    "Options",
    "Reader",
    "RecordError",
    "RecordStore",
    "RefusedError",
    "ReplayedError",
    "Reply",
    "Service",
    "Signer",
    "StreamedReply",
    "Tables",
    "Transport",
    "Writer",
    "WrongKeyError",
    "WrongUseError",
    "sealed_by",
    "suites",
]
