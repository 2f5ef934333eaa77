"""Python's usual ways to spread work, and to load a module."""

import asyncio
import copy
import multiprocessing
import os
import pickle
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from io import BytesIO

import wbc
from support import Case, counting, started, table_file


def open_with(path, sealed):
    return wbc.Tables.load(path).open(sealed)


class Processes(Case):
    def test_results_and_exceptions_come_back_from_a_pool(self):
        (path := self.folder / "tv 4 é.tables").write_bytes(table_file(self.server))
        sealed, foreign = self.server.seal(b"ping"), self.key.device("tv-5").seal(b"")
        for method in multiprocessing.get_all_start_methods():
            context = multiprocessing.get_context(method)
            with self.subTest(method), ProcessPoolExecutor(1, context) as pool:
                self.assertEqual(pool.submit(open_with, path, sealed).result(), b"ping")
                refusal = pool.submit(open_with, path, foreign)
                self.assert_fails("wrong-key", "DeviceMismatch", refusal.result)
                mistake = pool.submit(wbc.Key.generate, "rot-13")
                self.assert_fails("wrong-use", "UnknownCipher", mistake.result)
                missing = pool.submit(open_with, path.with_name("no"), b"").exception()
                self.assertEqual(
                    (type(missing), missing.filename),
                    (FileNotFoundError, str(path.with_name("no"))),
                )
                bound = pool.submit(self.tables.open, sealed)
                self.assertRaisesRegex(TypeError, "Tables.load in each process", bound.result)

    def test_no_handle_is_duplicated(self):
        with self.key.pack(content := BytesIO(), b"film") as writer:
            handles = [self.key, self.server, self.tables, writer, wbc.Options(), wbc.Access()]
        content.seek(0)
        handles += [
            self.key.content(content, b"film"),
            self.tables.open_stream(BytesIO(self.server.seal(b""))),
            wbc.Service(self.key, print),
            store := started(self.tables),
            wbc.Messenger(self.tables, store),
            wbc.Device(print, "tv-4", os.environ["ANCHOR"], self.folder),
        ]
        for handle in handles:
            for duplicate in copy.copy, copy.deepcopy, pickle.dumps, lambda it: pickle.dumps(it, 0):
                cure = f"wbc.{type(handle).__name__}: .* (each|one) process"
                self.assertRaisesRegex(TypeError, cure, duplicate, handle)

    def test_forks_while_threads_work(self):
        data, is_over = counting(1 << 20), threading.Event()
        service = wbc.Service(self.key, lambda _: "bigkey-1m", cache=1)

        def round_trip():
            sender, message = service.open(self.tables.seal(data))
            self.assertEqual(self.tables.open(sender.seal(message)), data)

        def work():
            while not is_over.is_set():
                round_trip()

        with ThreadPoolExecutor(2) as pool:
            workers = [pool.submit(work) for _ in range(2)]
            try:
                for _ in range(5):
                    self.assert_passes_in_a_fork(round_trip)
            finally:
                is_over.set()
        self.assertEqual([worker.exception() for worker in workers], [None, None])

    def test_a_stream_moves_between_asyncios_threads(self):
        async def seal(sink):
            with await asyncio.to_thread(self.tables.seal_stream, sink) as writer:
                await asyncio.gather(*(asyncio.to_thread(writer.write, b"ab") for _ in range(9)))

        asyncio.run(seal(sink := BytesIO()))
        self.assertEqual(self.server.open(sink.getvalue()), b"ab" * 9)

    def test_a_subinterpreter_is_told_the_cure(self):
        self.assert_runs(
            """
            import sys

            attempt = "try: import wbc\\nexcept ImportError as e: print('mod_wsgi' in e.msg, flush=True)"
            if sys.version_info >= (3, 13):
                import _interpreters as module
                interpreter = module.create("legacy")
            else:
                import _xxsubinterpreters as module
                interpreter = module.create(isolated=False)
            module.run_string(interpreter, attempt)
            module.destroy(interpreter)
            print(tables.open(server.seal(b"ping")).decode())
            """,
            "True\nping\n",
        )

    def test_handles_outlive_a_reload(self):
        self.assert_runs(
            """
            import importlib, sys

            importlib.reload(wbc)
            for name in [name for name in sys.modules if name.partition(".")[0] == "wbc"]:
                del sys.modules[name]
            import wbc

            print(tables.open_stream(io.BytesIO(server.seal(b"ping"))).read().decode())
            try:
                tables.open(b"junk")
            except wbc.RefusedError as error:
                print(error.kind)
            """,
            "ping\nrefused\n",
        )
