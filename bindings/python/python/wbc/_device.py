"""A device behind the gateway."""

from __future__ import annotations

import os
import threading
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from ._native import Client, Error
from ._streams import Reader

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, StrPath, SupportsRead

    from ._native import _Seekable

# Longer than the gateway waits for its backend, so that its own answer comes first.
_SILENCE_SECONDS = 120

_T = TypeVar("_T")


class Reply(NamedTuple):
    """What the backend answered. `status` is 502 or 504 if the gateway could not reach it."""

    status: int
    body: bytes


class StreamedReply(NamedTuple):
    """A reply whose body is read as it comes. It is whole only once a read meets its end."""

    status: int
    body: Reader


class Transport(Protocol):
    def __call__(
        self, path: str, body: Iterable[bytes], length: int | None, /
    ) -> tuple[int, SupportsRead[bytes]]:
        """Posts `body` to `path` at the gateway, and returns the status and the answer.

        It reads `body` on its own thread, must time out, and must not send a request twice.
        """


class Signer(Protocol):
    """Holds a device's signing keys in hardware, in the slots 0 and 1."""

    def make_key(self, slot: int, /) -> bytes:
        """Makes a new key on P-256, and returns its public half as 65 bytes."""

    def sign(self, slot: int, data: bytes, /) -> bytes | None:
        """Signs by ECDSA with SHA-256, raw or in DER. Returns `None` if the key is gone."""


@contextmanager
def _on_the_network() -> Iterator[None]:
    try:
        yield
    except (OSError, HTTPException) as cause:
        error = Error(f"the call failed on its way to or from the gateway: {cause}")
        error.kind, error.code = "try-again", "Io"
        raise error from cause


class _Answer:
    def __init__(self, response: HTTPResponse) -> None:
        self._response = response

    def read(self, most: int = -1, /) -> bytes:
        with _on_the_network():
            return self._response.read1(most)


class _Interrupt(threading.local):
    """Keeps Ctrl-C or `SystemExit` from a callback, which the library would take for a failure
    that it can retry or do without."""

    pending: BaseException | None = None

    def call(self, callback: Callable[..., _T], *arguments: object) -> _T:
        if self.pending is not None:
            raise self.pending
        try:
            return callback(*arguments)
        except BaseException as error:
            if not isinstance(error, Exception):
                self.pending = error
            raise

    @contextmanager
    def raised(self) -> Iterator[None]:
        try:
            yield
        finally:
            pending, self.pending = self.pending, None
            if pending is not None:
                raise pending


_interrupt = _Interrupt()


class _Guarded:
    """The app's callbacks, as the library calls them."""

    def __init__(
        self,
        transport: Transport,
        signer: Signer | None,
        on_progress: Callable[[int, int], object] | None,
    ) -> None:
        self._transport, self._signer, self._on_progress = transport, signer, on_progress

    def post(
        self, path: str, body: Iterable[bytes], length: int | None, /
    ) -> tuple[int, SupportsRead[bytes]]:
        return _interrupt.call(self._transport, path, body, length)

    def make_key(self, slot: int, /) -> bytes:
        assert self._signer is not None
        return _interrupt.call(self._signer.make_key, slot)

    def sign(self, slot: int, data: bytes, /) -> bytes | None:
        assert self._signer is not None
        return _interrupt.call(self._signer.sign, slot, data)

    def report(self, done: int, total: int) -> None:
        if self._on_progress is not None:
            with suppress(KeyboardInterrupt, SystemExit):
                _interrupt.call(self._on_progress, done, total)


def _over_http(gateway: str) -> Transport:
    if not gateway.startswith(("https://", "http://")):
        raise ValueError("the gateway's address is a URL that starts with https:// or http://")
    # With these handlers alone, no status raises an exception and no redirect is followed.
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.ProxyHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.HTTPSHandler())

    def post(
        path: str, body: Iterable[bytes], length: int | None, /
    ) -> tuple[int, SupportsRead[bytes]]:
        request = urllib.request.Request(f"{gateway.rstrip('/')}/{path}", body)
        request.add_header("Content-Type", "application/octet-stream")
        if length is not None:
            request.add_header("Content-Length", str(length))
        with _on_the_network():
            response = opener.open(request, timeout=_SILENCE_SECONDS)
        return response.status, _Answer(response)

    return post


class Device:
    """One device, as its gateway knows it. It keeps its tables and its lease by itself.

    `gateway` is an address, or a transport of your own. `anchors` are what `wbc anchor` prints.
    Threads can share a device, and processes its `folder`, which must stay out of backups.

    With no `signer`, the key is a file in the folder, and a copy of the folder is a working clone.
    `on_progress(done, total)` is called while a table of at most `max_table_len` bytes grows.
    """

    def __init__(
        self,
        gateway: str | Transport,
        name: str,
        anchors: str | Iterable[str],
        folder: StrPath,
        *,
        signer: Signer | None = None,
        on_progress: Callable[[int, int], object] | None = None,
        max_table_len: int | None = None,
    ) -> None:
        transport = _over_http(gateway) if isinstance(gateway, str) else gateway
        anchors = anchors.split() if isinstance(anchors, str) else list(anchors)
        app = _Guarded(transport, signer, on_progress)
        keys = None if signer is None else app
        settings = app.post, keys, app.report, max_table_len
        self._made = os.getpid(), Client(name, anchors, folder, *settings)
        self._make = partial(Client, name, anchors, Path(folder).absolute(), *settings)

    @property
    def _client(self) -> Client:
        # A fork's copy of the client may be locked by a thread that the fork does not have.
        if self._made[0] != os.getpid():
            self._made = os.getpid(), self._make()
        return self._made[1]

    def enrol(self, admit: Callable[[str], object]) -> None:
        """Makes a new key, has `admit` get it admitted, and grows the device's tables.

        `admit` should log the user in afresh, and send your backend the key, which is in hex. If it
        raises, the device keeps the key that it had. A device that the server still accepts is left
        as it is, and `admit` is not called.
        """
        with _interrupt.raised():
            self._client.enrol(admit)

    def call(
        self, route: str, body: ReadableBuffer = b"", *, repeat_id: bytes | None = None
    ) -> Reply:
        """Sends `body` to the backend. After an exception it may or may not have had the call.

        The backend gets it once at most, unless you give the call a `repeat_id` of 16 bytes. The
        device then sends it again if it finds that its lease has ended.
        """
        with _interrupt.raised():
            return Reply(*self._client.call(route, body, repeat_id))

    def call_stream(self, route: str, body: SupportsRead[bytes]) -> StreamedReply:
        """As `call`, for a body and a reply of any length, in little memory."""
        with _interrupt.raised():
            return StreamedReply(*self._client.call_stream(route, body))

    def unpack(self, source: _Seekable, licence: ReadableBuffer, name: ReadableBuffer) -> Reader:
        """Reads a content, with a licence that came in a reply. This needs no network.

        Fetch a new licence if this one has ended, or if it raises `WrongKeyError` after a rotation.
        """
        return self._client.unpack(source, licence, name)
