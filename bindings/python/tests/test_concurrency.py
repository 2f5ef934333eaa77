import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import wbc
from support import Case, DictStore, counting, started


class Concurrency(Case):
    def test_the_gil_is_released(self):
        # No thread is now made to give up the GIL, so this one runs only if `seal` releases it.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        data, has_run, outcome = bytes(1 << 20), [], []

        def work():
            for _ in range(1000):
                if not has_run:
                    self.tables.seal(data)
            outcome.append(bool(has_run))

        (thread := threading.Thread(target=work)).start()
        has_run.append(True)
        thread.join()
        self.assertEqual(outcome, [True])

    def test_writes_at_once_take_turns(self):
        blocks = [bytes([i]) * 200_000 for i in range(8)]
        with self.tables.seal_stream(sink := BytesIO()) as writer, ThreadPoolExecutor(8) as pool:
            list(pool.map(writer.write, blocks))
        data = self.server.open(sink.getvalue())
        self.assertEqual(
            sorted(data[i : i + 200_000] for i in range(0, len(data), 200_000)), blocks
        )

    def test_a_fork(self):
        data = counting(3 << 20)
        service = wbc.Service(
            self.key, lambda _: "bigkey-1m", cache=4, options=wbc.Options(threads=2)
        )
        sealed = self.tables.seal(data)
        self.assertEqual(service.open(sealed)[1], data)
        store, writer = started(self.tables), self.tables.seal_stream(BytesIO())
        shared = started(self.tables, DictStore())
        messenger = wbc.Messenger(self.tables, shared)
        reserving = wbc.Messenger(self.tables, shared, send_reserve=10)
        reserving.seal(b"")

        def child():
            sender, message = service.open(sealed)
            self.assertEqual(self.tables.open(sender.seal(message)), data)
            self.assertRaisesRegex(wbc.WrongUseError, "fork", self.tables.seal_compact, store, b"")
            self.assertRaisesRegex(wbc.WrongUseError, "fork", reserving.seal, b"")
            self.assertEqual(messenger.seal(b"")[0], 11)
            self.assertRaisesRegex(ValueError, "fork", writer.write, b"")

        self.assert_passes_in_a_fork(child)
        writer.finish()

    def test_messages_at_once_take_turns_and_none_is_lost(self):
        class Slow(DictStore):
            lock = threading.Lock()

            def replace(self, *arguments):
                time.sleep(0.0001)
                with self.lock:
                    return super().replace(*arguments)

        here, there = started(self.server, Slow()), started(self.tables)
        workers = [wbc.Messenger(self.server, here) for _ in range(2)]
        with ThreadPoolExecutor(8) as pool:
            sent = list(pool.map(lambda i: workers[i % 2].seal(bytes([i])), range(200)))
        counters = {int.from_bytes(message[:4], "little"): message for message in sent}
        self.assertEqual(sorted(counters), list(range(1, 201)))
        opened = [self.tables.open_compact(there, counters[i]) for i in sorted(counters)]
        self.assertEqual(sorted(opened), [bytes([i]) for i in range(200)])

    def test_no_call_waits_for_one_that_cannot_end(self):
        store = started(self.tables, DictStore())
        messenger = wbc.Messenger(self.tables, store)

        def load(slot):
            self.assertRaisesRegex(RuntimeError, "middle", messenger.seal, b"")
            self.assert_passes_in_a_fork(
                lambda: self.assertRaisesRegex(wbc.WrongUseError, "fork", messenger.seal, b"")
            )
            return store.get(slot)

        store.load = load
        self.assertEqual(messenger.seal(b"")[0], 1)
