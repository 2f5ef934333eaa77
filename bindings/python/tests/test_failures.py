"""What is left after a file, a disk or the memory has failed."""

import errno
import io
import os
import signal
import socket
from io import BytesIO

import wbc
from support import Case, counting

DATA = counting(5000)


class FailsOnce(BytesIO):
    """Fails one read in the middle, with an exception or with wrong bytes."""

    def __init__(self, data, fault):
        super().__init__(data)
        self.fault = fault

    def read1(self, size=-1):
        if not (self.fault and 2000 <= self.tell() < 4000):
            return super().read1(min(size, 500))
        fault, self.fault = self.fault, None
        if fault is wbc.RefusedError:
            return bytes(len(super().read1(size)))
        raise fault


class Failures(Case):
    def readers(self, fault):
        sealed = self.server.seal(DATA)
        with self.key.pack(film := BytesIO(), b"film", options=wbc.Options(chunk_size=256)) as w:
            w.write(DATA)
        film = film.getvalue()
        content = self.key.content(BytesIO(film), b"film")
        yield self.tables.open_stream(FailsOnce(sealed, fault))
        yield self.tables.open_ranges(FailsOnce(sealed, fault))
        yield self.tables.unpack(FailsOnce(film, fault), content.licence(self.server), b"film")
        yield content.unpack(FailsOnce(film, fault))

    def test_a_reader_goes_on_failing_until_it_is_told_where_to_read(self):
        for fault in TimeoutError, KeyboardInterrupt, wbc.RefusedError:
            later = fault if fault is wbc.RefusedError else OSError
            for read in (
                lambda reader: reader.read(),
                lambda reader: reader.read(5000),
                lambda reader: reader.readinto(bytearray(5000)),
                list,
            ):
                for reader in self.readers(fault):
                    self.assertRaises(fault, read, reader)
                    for call in reader.read, reader.read1, reader.peek, reader.tell:
                        self.assertRaises(later, call)
                    if reader.seekable():
                        self.assertRaises(later, reader.seek, 0, os.SEEK_CUR)
                        reader.seek(1000)
                        self.assertEqual(reader.read(), DATA[1000:])

    def test_a_writer_that_was_interrupted_is_never_finished(self):
        def interrupt(*_):
            raise KeyboardInterrupt

        class Sink(BytesIO):
            def write(self, data):
                if self.tell() > 1000:
                    signal.raise_signal(signal.SIGUSR1)
                return super().write(data)

        self.addCleanup(signal.signal, signal.SIGUSR1, signal.signal(signal.SIGUSR1, interrupt))
        sink = Sink()
        with self.assertRaisesRegex(OSError, "earlier"), self.server.seal_stream(sink) as writer:
            self.assertRaises(TypeError, writer.write, "text")
            self.assertRaises(KeyboardInterrupt, writer.write, bytes(300_000))
            self.assertRaisesRegex(OSError, "earlier", writer.write, b"")
        self.assertRaises(wbc.RefusedError, self.tables.open, sink.getvalue())

    def test_a_non_blocking_source_with_no_data(self):
        sealed = self.server.seal(DATA)
        for buffering in 0, -1:
            for sent in 0, 10, 1000:
                near, far = socket.socketpair()
                far.setblocking(False)
                near.sendall(sealed[:sent])
                with near, far, far.makefile("rb", buffering) as source:
                    with self.assertRaises(BlockingIOError) as raised:
                        self.tables.open_stream(source).read()
                    self.assertEqual(raised.exception.errno, errno.EAGAIN)

    def test_a_non_blocking_sink_that_is_full(self):
        # From Python 3.14 on, the default buffer is larger than a pipe, and so could not be closed.
        for buffering in 0, 4096:
            read_end, write_end = os.pipe()
            os.set_blocking(write_end, False)
            with io.FileIO(read_end) as source, open(write_end, "wb", buffering) as sink:
                writer = self.tables.seal_stream(sink)
                self.assertRaises(BlockingIOError, writer.write, bytes(2 << 20))
                source.read(1 << 20)
                self.assertRaisesRegex(OSError, "earlier", writer.finish)

    def test_a_key_that_was_not_saved_leaves_nothing(self):
        program = """
            import resource, signal
            signal.signal(signal.SIGXFSZ, signal.{})
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))
            wbc.Key.generate().save("server.key")
        """
        self.assertRegex(self.run_python(program.format("SIG_IGN")).stderr, "OSError.*server.key")
        self.assertEqual(os.listdir(self.folder), [])
        self.assertEqual(self.run_python(program.format("SIG_DFL")).returncode, -signal.SIGXFSZ)
        self.assertEqual(os.listdir(self.folder), [])

    def test_memory_runs_out(self):
        self.assert_runs(
            """
            import resource
            message = bytes(16 << 20)
            sealed, film = server.seal(message), bytearray(message)
            in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            calls = (
                lambda: tables.seal(message),
                lambda: tables.seal(film),
                lambda: tables.open(sealed),
                lambda: tables.open_stream(io.BytesIO(sealed)).read(),
            )
            # There is room first for no copy, and then for the library's but not for Python's.
            for room in 8 << 20, 24 << 20:
                resource.setrlimit(resource.RLIMIT_AS, (in_use + room, resource.RLIM_INFINITY))
                for call in calls:
                    try:
                        call()
                    except MemoryError:
                        print(tables.open(server.seal(b"+")).decode(), end="")
            """,
            "+" * 8,
        )

    def test_memory_runs_out_for_a_cipher_or_a_table(self):
        self.assert_runs(
            """
            import resource
            with open("tables", "wb") as file:
                wbc.Key.generate("wem-16").device().compile(file)
            in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (in_use + (2 << 20), resource.RLIM_INFINITY))
            kept = []
            for call in wbc.Key.generate("wem-16").device, lambda: wbc.Tables.load("tables"):
                try:
                    while True:
                        kept.append(call())
                except MemoryError as error:
                    print(error.kind, error.code)
            """,
            "try-again OutOfMemory\n" * 2,
        )

    def test_huge_claims(self):
        reader = self.tables.open_stream(BytesIO(self.server.seal(DATA)))
        self.assertRaises(MemoryError, reader.read, 1 << 60)
        self.assertEqual(reader.read(), DATA)
        self.assertRaises(TypeError, wbc.Key.ring, range(1 << 60))
        self.assertRaises(TypeError, wbc.Access, refuse=range(1 << 60))

        class Endless(BytesIO):
            """Zeros follow its data, up to 4 EiB."""

            def seek(self, offset, whence):
                return super().seek(1 << 62) if whence == 2 else super().seek(offset, whence)

            def read1(self, size):
                return super().read1(size) or bytes(size)

        with self.key.pack(film := BytesIO(), b"film") as writer:
            writer.write(DATA)
        licence = self.key.content(BytesIO(film.getvalue()), b"film").licence(self.server)
        for call in (
            lambda: self.tables.open_ranges(Endless(self.server.seal(DATA))).read(),
            lambda: self.tables.unpack(Endless(film.getvalue()), licence, b"film").read(),
            lambda: self.key.content(Endless(film.getvalue()), b"film"),
        ):
            self.assertRaises(wbc.RefusedError, call)
