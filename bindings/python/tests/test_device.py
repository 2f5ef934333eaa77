"""A device against the real gateway, which scripts/node/with-gateway.js starts."""

import gc
import io
import os
import socket
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import urlopen

import wbc
from support import Case, counting


def post(variable, path, body=b""):
    urlopen(f"{os.environ[variable]}/{path}", body).close()


class Devices(Case):
    def start(self, gateway=None, **options):
        gateway = gateway or os.environ["GATEWAY"]
        return wbc.Device(
            gateway, self.id(), os.environ["ANCHOR"], self.folder / "state", **options
        )

    def admit(self, key):
        post("LOGIN", self.id(), key.encode())

    def enrolled(self, **options):
        (device := self.start(**options)).enrol(self.admit)
        return device

    def test_only_enrolment_admits_and_a_revocation_ends_it(self):
        reports = []
        device = self.start(on_progress=lambda done, total: reports.append(done / total))
        self.assert_fails("needs-admission", "NeedsAdmission", device.call, "echo")
        self.assertRaises(ZeroDivisionError, device.enrol, lambda key: 1 / 0)
        self.assert_fails("wrong-use", "Reentered", device.enrol, lambda key: device.call("echo"))
        device.enrol(self.admit)
        self.assertEqual((sorted(reports), reports[-1]), (reports, 1))
        self.assertEqual(device.call("teapot"), (418, b"short and stout"))
        post("CONTROL", "restart")
        self.assertEqual(device.call("echo", b"ping"), (200, b"ping"))
        post("CONTROL", f"revoke/{self.id()}")
        self.assert_fails("needs-admission", "NeedsAdmission", device.call, "echo")

    def test_calls_stream_and_run_side_by_side(self):
        device, body = self.enrolled(), counting(3_000_000)
        status, reply = device.call_stream("echo", io.BytesIO(body))
        self.assertEqual((status, reply.read(5), reply.read()), (200, body[:5], body[5:]))
        with ThreadPoolExecutor(4) as pool:
            replies = pool.map(lambda len: device.call("echo", body[:len]).body, range(20))
            self.assertEqual(list(replies), [body[:len] for len in range(20)])

    def test_a_rotation_replaces_leases_and_licences(self):
        device, key = self.enrolled(), wbc.Key.load(os.environ["KEY"])
        film = Path(os.environ["CONTENTS"]) / "film"
        with film.open("wb") as file, key.pack(file, b"film") as writer:
            writer.write(b"reel")
        content, old = io.BytesIO(film.read_bytes()), device.call("licence", b"film").body
        self.assertEqual(device.unpack(content, old, b"film").read(), b"reel")

        post("CONTROL", f"rotate/{self.id()}")
        self.start().call("echo")
        self.assertEqual(device.call("whoami", repeat_id=bytes(16)).body[-32:], b"0" * 32)
        content.seek(0)
        self.assert_fails("wrong-key", "KeyMismatch", device.unpack, content, old, b"film")

    def test_a_child_of_a_fork_takes_a_lease_of_its_own(self):
        device = self.enrolled()
        if (child := os.fork()) == 0:
            os._exit(device.call("echo").status - 200)
        self.assertEqual((os.waitpid(child, 0)[1], device.call("echo").status), (0, 200))

    def test_a_child_of_a_fork_does_not_wait_for_its_parents_thread(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        device = wbc.Device(os.environ["GATEWAY"], self.id(), os.environ["ANCHOR"], "state")
        is_admitting, has_forked = threading.Event(), threading.Event()

        def admit(key):
            is_admitting.set()
            has_forked.wait()
            self.admit(key)

        def child():
            os.chdir("/")
            self.assertEqual(device.call("echo").status, 200)

        with ThreadPoolExecutor(1) as pool:
            enrolment = pool.submit(device.enrol, admit)
            is_admitting.wait()
            self.assert_passes_in_a_fork(child, meanwhile=has_forked.set)
            enrolment.result()

    def test_a_transport_cannot_keep_a_body_or_a_device_alive(self):
        self.enrolled()

        class Owner:
            def post(self, path, body, length):
                self.body = body
                return 503, io.BytesIO()

        owner = Owner()
        owner.device = self.start(owner.post)
        self.assert_fails("try-again", "Gateway", owner.device.call, "echo")
        self.assertRaises(ValueError, next, owner.body)
        alive = weakref.ref(owner)
        del owner
        gc.collect()
        self.assertIsNone(alive())

    def test_ctrl_c_is_never_taken_for_a_failure_to_retry(self):
        def interrupt(done, total):
            raise KeyboardInterrupt

        self.assertRaises(KeyboardInterrupt, self.start(on_progress=interrupt).enrol, self.admit)
        self.assertEqual(self.start().call("echo").status, 200)

    def test_a_network_that_fails_says_try_again(self):
        self.enrolled()
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            device = self.start(f"http://127.0.0.1:{closed.getsockname()[1]}")
            self.assert_fails("try-again", "Io", device.call, "echo")
