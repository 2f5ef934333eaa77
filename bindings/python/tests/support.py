import io
import multiprocessing
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import wbc

VECTORS = Path(__file__).resolve().parents[3] / "vectors"
CLASSES = {
    "refused": wbc.RefusedError,
    "wrong-key": wbc.WrongKeyError,
    "repeated": wbc.ReplayedError,
    "records-lost": wbc.RecordError,
    "needs-admission": wbc.NeedsAdmissionError,
    "wrong-use": wbc.WrongUseError,
    "try-again": wbc.Error,
}


def counting(length):
    return (bytes(range(251)) * (length // 251 + 1))[:length]


def table_file(device):
    device.compile(file := io.BytesIO())
    return file.getvalue()


def tables_of(device, **options):
    return wbc.Tables.from_bytes(table_file(device), options=wbc.Options(**options))


def started(endpoint, store=None):
    store = wbc.MemoryStore() if store is None else store
    endpoint.start_records(store)
    return store


def damaged(data):
    """Each byte changed, each cut, and an extension."""
    for i in range(len(data)):
        yield data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :]
        yield data[:i]
    yield data + b"\0"


class DictStore(dict):
    def load(self, slot):
        return self.get(slot)

    def replace(self, slot, old, new):
        if is_unchanged := self.get(slot) == old:
            self[slot] = new
        return is_unchanged


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.key = wbc.Key.generate("bigkey-1m")
        self.server = self.key.device("tv-4", options=wbc.Options(chunk_size=256))
        self.tables = tables_of(self.server)

    def assert_fails(self, kind, code, call, *arguments):
        with self.assertRaises(CLASSES[kind]) as raised:
            call(*arguments)
        error = raised.exception
        self.assertEqual((type(error), error.kind, error.code), (CLASSES[kind], kind, code))

    def assert_passes_in_a_fork(self, child, meanwhile=lambda: None):
        process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
        process.start()
        meanwhile()
        process.join(60)
        self.assertEqual(process.exitcode, 0)

    def run_python(self, program):
        """Runs a program in the folder, where `server` and `tables` are a device's two ends."""
        prelude = (
            "import io, wbc\n"
            "server = wbc.Key.generate('bigkey-1m').device('d', options=wbc.Options(threads=0))\n"
            "server.compile(file := io.BytesIO())\n"
            "tables = wbc.Tables.from_bytes(file.getvalue(), options=wbc.Options(threads=0))\n"
        )
        command = [sys.executable, "-c", prelude + textwrap.dedent(program)]
        return subprocess.run(
            command, check=False, cwd=self.folder, capture_output=True, text=True, timeout=300
        )

    def assert_runs(self, program, output=""):
        result = self.run_python(program)
        self.assertEqual((result.returncode, result.stderr, result.stdout), (0, "", output))
