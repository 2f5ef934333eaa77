from collections.abc import Callable, Iterable
from datetime import datetime
from typing import ClassVar, Literal, Protocol, final

from _typeshed import ReadableBuffer, StrPath, SupportsRead, SupportsWrite, WriteableBuffer
from typing_extensions import Self, TypeAlias, disjoint_base

from ._device import Signer, Transport
from ._records import RecordStore
from ._streams import Reader, Writer

__all__ = [
    "Access",
    "Client",
    "Content",
    "DeviceKey",
    "Endpoint",
    "Error",
    "Key",
    "MemoryStore",
    "Messenger",
    "NeedsAdmissionError",
    "Opener",
    "Options",
    "RecordError",
    "RefusedError",
    "ReplayedError",
    "Sealer",
    "Service",
    "Tables",
    "WrongKeyError",
    "WrongUseError",
    "sealed_by",
    "suites",
]

_Kind: TypeAlias = Literal[
    "refused", "wrong-key", "repeated", "records-lost", "needs-admission", "wrong-use", "try-again"
]

class _Seekable(SupportsRead[bytes], Protocol):
    def seek(self, offset: int, whence: int, /) -> object: ...
    def tell(self) -> int: ...

class Error(Exception):
    """The base of this package's exceptions. By itself it means that the system failed.

    `kind` says what to do and `code` names the cause. Both are the same in every language.
    """

    kind: _Kind
    code: str

class RefusedError(Error):
    """The data is damaged, forged or not ours, or the policy refused its device."""

class WrongKeyError(RefusedError):
    """The data is for another secret, suite or device."""

class ReplayedError(RefusedError):
    """The compact message was accepted before, or has come too late."""

class NeedsAdmissionError(Error):
    """The device is new, its folder was lost, or the server has revoked or locked it. Enrol it."""

class RecordError(Error):
    """The counters are lost, damaged or used up: provision the device under a new ID."""

class WrongUseError(ValueError):
    """The program asked for something impossible. `kind` and `code` are as in `Error`."""

    kind: _Kind
    code: str

def sealed_by(sealed: ReadableBuffer) -> Literal["device", "server"] | None:
    """The end that sealed a stream, or `None` if release 0.1.1 or an earlier one did.

    It reads only the header, so the answer is proven only once the stream has been opened.
    """

def suites() -> list[str]:
    """The name of every suite."""

@final
class Options:
    """Settings for an endpoint. Each one that is `None` has the library's default.

    `chunk_size` is for sealing, and is 64 KiB for a device with tables. `tag_len` is for compact
    messages. It is 12 bytes, and both ends must agree on it.

    `senders` says whose streams an end opens. With "either", the default, it opens its own too.
    With "peer" it refuses its own, as a `Service` always does. With "marked-peer" it also refuses
    those of release 0.1.1 and earlier, which do not say who sealed them.

    `threads` workers serve whole messages, compiling and verifying. With `None` the process shares
    one for each core, and with 0 there are none.
    """

    def __new__(
        cls,
        *,
        chunk_size: int | None = None,
        tag_len: int | None = None,
        senders: Literal["either", "peer", "marked-peer"] | None = None,
        threads: int | None = None,
    ) -> Self: ...

@final
class Key:
    """A server's secret, or a ring of up to 8. The first seals, and a `Service` opens with all."""

    @staticmethod
    def generate(suite: str = "space-16") -> Key: ...
    @staticmethod
    def from_secret(secret: ReadableBuffer, suite: str) -> Key:
        """A secret from a vault. It must be 32 random bytes, and not a password."""
    @staticmethod
    def from_service(secret_id: str, cipher_key: Callable[[str, str], bytes], suite: str) -> Key:
        """A secret that stays in a key service, named by 32 hex digits. It cannot save or pack.

        `cipher_key(suite, device_id)` gives 16 bytes: a pseudorandom function of both names, which
        keeps them apart.
        """
    @staticmethod
    def ring(keys: Iterable[Key]) -> Key: ...
    @staticmethod
    def load(path: StrPath) -> Key: ...
    @staticmethod
    def from_bytes(file: ReadableBuffer) -> Key: ...
    def save(self, path: StrPath) -> None:
        """Writes a new key file that only its owner can read, and never replaces one.

        If this fails, it leaves no file. On Windows the file has its folder's permissions.
        """
    def to_bytes(self) -> bytes:
        """The key file. Python cannot wipe these bytes."""
    @property
    def suite(self) -> str: ...
    @property
    def secret_id(self) -> str:
        """The first secret's public name."""
    def secrets(self) -> list[Key]:
        """Each secret as a key of its own."""
    def pick(self, secret_id: str) -> Key: ...
    def device(
        self, device_id: str = "", *, suite: str | None = None, options: Options | None = None
    ) -> DeviceKey:
        """Derives a device's cipher from the first secret."""
    def pack(
        self, sink: SupportsWrite[bytes], name: ReadableBuffer, *, options: Options | None = None
    ) -> Writer:
        """Seals one content for all devices that get a licence. `name` is stored nowhere.

        The content's key is short and the same for all: one device's owner can publish it.
        """
    def content(self, source: _Seekable, name: ReadableBuffer) -> Content:
        """Checks that this ring packed a content under `name`, by its header and its end."""

@final
class Content:
    @property
    def plaintext_len(self) -> int: ...
    @property
    def secret_id(self) -> str: ...
    def licence(self, device: DeviceKey, *, until: datetime | None = None) -> bytes:
        """Lets one device unpack it, for ever or `until` a time, which must have a time zone.

        A licence cannot be withdrawn. Its end binds only an honest app, since the device's owner
        can set the clock back.
        """
    def unpack(self, source: _Seekable) -> Reader:
        """Reads it on the server, which must never take a licence from a device."""

@disjoint_base
class Endpoint:
    """One device's cipher, at either end. Threads may share it.

    Associated data is authenticated but not stored, so the opener must give the same. Only compact
    messages cannot be replayed. Sources and sinks are blocking binary files, and are never closed.
    """

    @property
    def suite(self) -> str: ...
    @property
    def device_id(self) -> str: ...
    @property
    def key_id(self) -> str: ...
    def sealed_len(self, plaintext_len: int) -> int: ...
    def seal(self, message: ReadableBuffer, associated_data: ReadableBuffer = ...) -> bytes: ...
    def open(self, sealed: ReadableBuffer, associated_data: ReadableBuffer = ...) -> bytes:
        """The whole message, or an exception."""
    def seal_stream(
        self, sink: SupportsWrite[bytes], associated_data: ReadableBuffer = ...
    ) -> Writer: ...
    def open_stream(
        self, source: SupportsRead[bytes], associated_data: ReadableBuffer = ...
    ) -> Reader:
        """Gives authentic chunks in order. The stream is whole only once a read meets its end."""
    def open_ranges(self, source: _Seekable, associated_data: ReadableBuffer = ...) -> Reader:
        """Seeks, and reads and checks only the chunks asked for. After an exception, seek again."""
    def unpack(self, source: _Seekable, licence: ReadableBuffer, name: ReadableBuffer) -> Reader:
        """Reads a content with this device's licence, as `open_ranges` reads a stream.

        Once the system clock reaches the licence's end, this call and later reads are refused.
        A server must never take a licence from a device, which can make one for any content.
        """
    def start_records(self, store: MemoryStore | RecordStore) -> None:
        """Call it when the device is provisioned, and never for records that were lost."""
    def seal_compact(
        self,
        store: MemoryStore | RecordStore,
        payload: ReadableBuffer,
        associated_data: ReadableBuffer = ...,
    ) -> bytes:
        """Seals up to 1,024 bytes, which the other end accepts only once."""
    def open_compact(
        self,
        store: MemoryStore | RecordStore,
        message: ReadableBuffer,
        associated_data: ReadableBuffer = ...,
    ) -> bytes: ...

@final
class Messenger:
    """One end's compact messages. Threads may share it, and their calls take turns.

    By default it writes to the store for each message and loses none, however many messengers and
    processes share the store. A reserve is a run of counters that costs one write, and it is for an
    end that has one messenger only. After a restart, the peer can then refuse messages that were
    sealed under `send_reserve` but not yet delivered, and this end refuses up to `receive_reserve`
    good ones. A fork's copy refuses to use its parent's reserve.
    """

    def __new__(
        cls,
        endpoint: Endpoint,
        store: MemoryStore | RecordStore,
        *,
        send_reserve: int | None = None,
        receive_reserve: int | None = None,
    ) -> Self: ...
    def seal(self, payload: ReadableBuffer, associated_data: ReadableBuffer = ...) -> bytes: ...
    def open(self, message: ReadableBuffer, associated_data: ReadableBuffer = ...) -> bytes: ...

@final
class DeviceKey(Endpoint):
    """The server's end."""

    @property
    def secret_id(self) -> str:
        """After opening, this is the secret that the device still has."""
    def compile(self, sink: SupportsWrite[bytes]) -> None:
        """Writes the device's table file, in bounded memory."""
    def table_file_len(self) -> int: ...
    def export(self) -> bytes:
        """The key of an `aes-128` device, which has no tables."""
    def export_shares(self) -> bytes:
        """That key as two random shares. Together they are as secret as the key."""

@final
class Tables(Endpoint):
    """The device's end. Whoever copies the whole file can do all that the device can."""

    @staticmethod
    def load(path: StrPath, *, options: Options | None = None) -> Tables:
        """Reads up to 256 MiB into memory, and verifies them."""
    @staticmethod
    def from_bytes(file: ReadableBuffer, *, options: Options | None = None) -> Tables: ...
    @staticmethod
    def map(path: StrPath, *, verify: bool = True, options: Options | None = None) -> Tables:
        """Maps a file of any size. To replace the file, rename a new one over it.

        If the file is changed in place, later calls fail. Shortening it kills the process, as with
        Python's own `mmap`, so prefer `load` or `on_storage` where they fit.
        """
    @staticmethod
    def on_storage(path: StrPath, *, verify: bool = True, options: Options | None = None) -> Tables:
        """Leaves a big key's tables in their file, after reading it once to verify it.

        `verify=False` opens it at once, but a damaged file then seals data that nobody can open.
        """
    @staticmethod
    def verify(path: StrPath, *, options: Options | None = None) -> None:
        """Compares a table file with its checksum. That finds damage, and not forgery."""
    def close(self) -> None:
        """Frees the tables, once the calls and streams that use them have ended."""
    def __enter__(self) -> Self: ...
    def __exit__(self, *_exception: object) -> None: ...

@final
class Access:
    """A policy's answer: the suites and secrets that a device may use.

    With no `suites`, each secret is used in its own. `only` lists the ids of the secrets that are
    allowed, and is all of the ring by default. `refuse` lists secret ids or key ids that are not.
    """

    def __new__(
        cls, *suites: str, only: Iterable[str] | None = None, refuse: Iterable[str] = ...
    ) -> Self: ...

@final
class Service:
    """A key ring that serves many devices. Reply with the `DeviceKey` that opening returns.

    `policy(device_id)` gives a suite, an `Access`, or `None` to refuse. The ID is untrusted, and
    any calling thread may ask. `cache` keeps that many devices' ciphers, which WEM needs.
    A stream that the server itself sealed is refused, so none passes for a device's.
    """

    def __new__(
        cls,
        key: Key,
        policy: Callable[[str], str | Access | None],
        *,
        cache: int = 0,
        options: Options | None = None,
    ) -> Self: ...
    def device(self, device_id: str, *, secret_id: str | None = None) -> DeviceKey: ...
    def open(
        self, sealed: ReadableBuffer, associated_data: ReadableBuffer = ...
    ) -> tuple[DeviceKey, bytes]: ...
    def open_stream(
        self, source: SupportsRead[bytes], associated_data: ReadableBuffer = ...
    ) -> tuple[DeviceKey, Reader]:
        """The sender is proven only once a read has succeeded."""
    def open_compact(
        self,
        store: MemoryStore | RecordStore,
        device_id: str,
        message: ReadableBuffer,
        associated_data: ReadableBuffer = ...,
    ) -> tuple[DeviceKey, bytes]: ...

@final
class MemoryStore:
    """Records that end with the process, and that a fork cannot use: for tests and short lives."""

    def __new__(cls) -> Self: ...

@final
class Client:
    def __new__(
        cls,
        name: str,
        anchors: Iterable[str],
        folder: StrPath,
        transport: Transport,
        signer: Signer | None,
        on_progress: Callable[[int, int], object] | None,
        max_table_len: int | None,
    ) -> Self: ...
    def enrol(self, admit: Callable[[str], object]) -> None: ...
    def call(
        self, route: str, body: ReadableBuffer, repeat_id: bytes | None
    ) -> tuple[int, bytes]: ...
    def call_stream(self, route: str, body: SupportsRead[bytes]) -> tuple[int, Reader]: ...
    def unpack(
        self, source: _Seekable, licence: ReadableBuffer, name: ReadableBuffer
    ) -> Reader: ...

@final
class Sealer:
    PIECE_LEN: ClassVar[int]
    def write(self, piece: ReadableBuffer) -> None: ...
    def flush(self) -> None: ...
    def finish(self) -> None: ...

@final
class Opener:
    def readinto(self, buffer: WriteableBuffer) -> int: ...
    def readall(self) -> bytes: ...
    def tell(self) -> int: ...
    def sealed_by(self) -> Literal["device", "server"] | None: ...
    def seekable(self) -> bool: ...
    def seek(self, offset: int, whence: int = 0) -> int: ...
