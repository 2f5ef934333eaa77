"""Pickling or copying a handle would spread a secret or repeat a counter, so it says what to do."""

from __future__ import annotations

import copyreg
from typing import NoReturn

from ._device import Device
from ._native import (
    Access,
    Client,
    Content,
    DeviceKey,
    Key,
    MemoryStore,
    Messenger,
    Options,
    Service,
    Tables,
)
from ._streams import Reader, Writer

_CURES: dict[type, str] = {
    Key: "call Key.load in each process",
    DeviceKey: "call Key.load and key.device in each process",
    Content: "call Key.load and key.content in each process",
    Service: "call Key.load and make a Service in each process",
    Tables: "call Tables.load in each process",
    MemoryStore: "give each process a RecordStore on one database",
    Messenger: "make a Messenger in each process, with a RecordStore on one database",
    **dict.fromkeys((Device, Client), "make a Device in each process, with the same folder"),
    **dict.fromkeys((Options, Access), "make it from its arguments in each process"),
    **dict.fromkeys((Reader, Writer), "send the bytes, and keep the stream in one process"),
}


def _refuse(handle: object) -> NoReturn:
    kind = type(handle)
    raise TypeError(
        f"cannot pickle or copy a wbc.{kind.__name__}: share it between threads, or {_CURES[kind]}"
    )


for _kind in _CURES:
    copyreg.pickle(_kind, _refuse)
