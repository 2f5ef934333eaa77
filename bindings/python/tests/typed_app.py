"""A user's program, which the type checkers must accept at their strictest, and PyInstaller freezes."""

from __future__ import annotations

import gzip
import io
import multiprocessing
import os
import shutil
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.request import urlopen

import wbc


class Store:
    def __init__(self) -> None:
        self.records: dict[bytes, bytes] = {}

    def load(self, slot: bytes) -> bytes | None:
        return self.records.get(slot)

    def replace(self, slot: bytes, old: bytes | None, new: bytes) -> bool:
        if is_unchanged := self.load(slot) == old:
            self.records[slot] = new
        return is_unchanged


def post(path: str, body: Iterable[bytes], length: int | None) -> tuple[int, io.BytesIO]:
    with urlopen(f"{os.environ['GATEWAY']}/{path}", b"".join(body)) as answer:
        return answer.status, io.BytesIO(answer.read())


def open_junk(path: Path) -> bytes:
    with wbc.Tables.load(path) as tables:
        return tables.open(bytearray(100))


def main() -> None:
    device = wbc.Device(post, "app", [os.environ["ANCHOR"]], Path("state"))
    device.enrol(lambda key: urlopen(os.environ["LOGIN"] + "/app", key.encode()))
    status, reply = device.call_stream("echo", io.BytesIO(b"call"))
    words = [str(status), io.TextIOWrapper(reply, "utf-8").read()]

    key, path = wbc.Key.generate("bigkey-1m"), Path("app.tables")
    service = wbc.Service(key, lambda _: wbc.Access(only=[key.secret_id]))
    server = service.device("app")
    with path.open("wb") as file:
        server.compile(file)
    tables = wbc.Tables.on_storage(path, options=wbc.Options(senders="peer"))

    with key.pack(content := io.BytesIO(), b"film") as writer, gzip.open(writer, "wb") as packed:
        shutil.copyfileobj(io.BytesIO(b"content"), packed)
    content.seek(0)
    end = datetime.now(timezone.utc) + timedelta(days=1)
    licence = key.content(content, b"film").licence(server, until=end)
    content.seek(0)
    words.append(gzip.GzipFile(fileobj=tables.unpack(content, licence, b"film")).read().decode())

    tables.start_records(here := Store())
    server.start_records(there := wbc.MemoryStore())
    message = wbc.Messenger(tables, here).seal(b"message")
    words.append(service.open_compact(there, "app", message)[1].decode())

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            pool.submit(open_junk, path).result()
        except wbc.Error as error:
            words.append(error.kind)
    print(*words)


if __name__ == "__main__":
    multiprocessing.freeze_support()
    main()
