"""The one way to run work in a child process, with limits.

multiprocessing and the pools that are built on it do not fit. Forking is unsafe in a threaded
server, spawning runs the user's script again, and neither can clean the child's environment.
"""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, Self, TypeVar

from watcher.errors import UnreadableError, WatcherError
from watcher.tuning import collect_garbage_rarely

T = TypeVar("T")

SECONDS_TO_START = 30
SECONDS_TO_STOP = 60


class WorkerDiedError(UnreadableError):
    """The process ended without an answer."""

    def __init__(self, code: int) -> None:
        super().__init__(code)
        self.code = code

    def __str__(self) -> str:
        return f"the process reading it ended with code {self.code}"


class WorkerProcess:
    """Runs functions in a child process. It starts with the first call, and `close` ends it.

    Functions, arguments, results and errors are pickled. A `background` process has a low
    priority, and leaves Ctrl-C to its parent. The memory and processor limits need a system that
    enforces them.
    """

    def __init__(
        self,
        *,
        background: bool = True,
        environment: Mapping[str, str] | None = None,
        max_memory_bytes: int | None = None,
        max_cpu_seconds: int | None = None,
    ) -> None:
        self._background = background
        self._environment = environment
        self._limits = max_memory_bytes, max_cpu_seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._is_streaming = self._is_cancelled = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, work: Callable[..., T], *arguments: object, seconds: float | None = None) -> T:
        """Raises what `work` raises, TimeoutError after `seconds`, or WorkerDiedError."""
        with self._lock:
            self._process = self._process or self._start(stderr=subprocess.DEVNULL)
            self._send_request(work, arguments, seconds, streams=False)
            result: T = self._receive(seconds)[1]
            return result

    def stream(self, work: Callable[..., None], *arguments: object) -> Generator[Any, None, None]:
        """Yields what `work(channel, *arguments)` sends to its Channel. The process then ends.

        Closing the generator cancels the work. The child shares this process's stderr.
        """
        process = self._process = self._start(stderr=None)
        assert process.stdout
        try:
            self._send_request(work, arguments, None, streams=True)
            self._is_streaming = True
            if self._is_cancelled:
                self.cancel()
            while (reply := self._receive(None))[0] == "item":
                yield reply[1]
        finally:
            self.cancel()
            process.stdout.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_TO_STOP)
            self.close()

    def send(self, message: object) -> None:
        """Send to the child, but only after its first item. See `Channel.on_cancel`."""
        if (process := self._process) and process.stdin:
            with suppress(OSError, ValueError):  # The stream has ended, or is cancelled.
                process.stdin.write(pickle.dumps(message))
                process.stdin.flush()

    def kill(self) -> None:
        """May be called from any thread. A stream then raises WorkerDiedError."""
        if process := self._process:
            process.kill()

    def cancel(self) -> None:
        """Asks a stream's work to stop, from any thread. The stream goes on to its end."""
        self._is_cancelled = True
        if self._is_streaming and (process := self._process) and process.stdin:
            with suppress(OSError):
                process.stdin.close()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(OSError), process:
                pass

    def _start(self, stderr: int | None) -> subprocess.Popen[bytes]:
        # The child must find this copy of the package, even in an egg that only we know of. Our
        # other folders come last, so that no file beside the user's script hides a library.
        package_parent = os.path.dirname(os.path.dirname(__file__))  # noqa: PTH120
        first = [] if package_parent.endswith("-packages") else [package_parent]
        last = [str(folder) for folder in sys.path if folder]
        program = (
            f"import sys; sys.path = [*dict.fromkeys({first!a} + sys.path + {last!a})]; "
            f"from {__name__} import serve; serve{self._background, *self._limits}"
        )
        return subprocess.Popen(
            [sys.executable, "-P", "-c", program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=self._environment,
            start_new_session=self._background,
        )

    def _send_request(
        self, work: object, arguments: object, seconds: float | None, *, streams: bool
    ) -> None:
        """Returns once the child has imported `work`, so that its start does not use `seconds`."""
        assert self._process and self._process.stdin
        request = pickle.dumps((work, arguments, seconds, streams))
        # If the child is dead, the reply will say so.
        with suppress(OSError):
            self._process.stdin.write(request)
            self._process.stdin.flush()
        self._receive(None if seconds is None else SECONDS_TO_START)

    def _receive(self, seconds: float | None) -> tuple[str, Any]:
        process, is_late = self._process, threading.Event()
        assert process and process.stdout

        def cut_off() -> None:
            is_late.set()
            process.kill()

        timer = threading.Timer(seconds or 0, cut_off)
        if seconds is not None:
            timer.start()
        try:
            kind, value = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            code = process.wait()
            self.close()
            raise TimeoutError if is_late.is_set() else WorkerDiedError(code) from None
        finally:
            timer.cancel()
        if kind == "error":
            raise value
        return kind, value


class Channel:
    """The child's end of the pipes."""

    def __init__(self) -> None:
        # Redirect stdout to stderr, so that a library's output cannot corrupt the replies.
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)

    def send(self, value: object, kind: str = "item") -> None:
        with suppress(BrokenPipeError):
            self._replies.write(pickle.dumps((kind, value)))
            self._replies.flush()

    def on_cancel(
        self, stop: Callable[[], None], on_message: Callable[[Any], None] = lambda _: None
    ) -> None:
        """A thread calls `stop` when the parent cancels the stream, closes it, or dies.

        Until then, it calls `on_message` with each thing that the parent sends.
        """

        def read_to_end_of_input() -> None:
            with suppress(EOFError, pickle.UnpicklingError), os.fdopen(os.dup(0), "rb") as sent:
                while True:
                    on_message(pickle.load(sent))
            stop()

        threading.Thread(target=read_to_end_of_input, daemon=True).start()


def serve(background: bool, max_memory_bytes: int | None, max_cpu_seconds: int | None) -> None:
    """The child's main function."""
    collect_garbage_rarely()
    if sys.platform != "win32":
        os.nice(5 if background else 0)
        _limit_resources(max_memory_bytes, max_cpu_seconds)
    channel, requests = Channel(), os.fdopen(0, "rb", closefd=False)
    while requests.peek(1):
        work, arguments, seconds, streams = pickle.load(requests)
        channel.send(None, "started")
        if seconds is not None:
            # In case the parent dies. Unlike a signal's handler, this also ends a call into C.
            faulthandler.dump_traceback_later(seconds + 5, exit=True)
        try:
            reply = work(channel, *arguments) if streams else work(*arguments), "result"
        except Exception as error:
            if not isinstance(error, WatcherError):
                import traceback

                error.add_note(f"In the child process:\n{traceback.format_exc()}")
            reply = error, "error"
        faulthandler.cancel_dump_traceback_later()
        channel.send(*reply)
        if streams:
            return
    # A library's threads must not keep the process alive.
    os._exit(0)


def _limit_resources(max_memory_bytes: int | None, max_cpu_seconds: int | None) -> None:
    import resource

    limits = {resource.RLIMIT_AS: max_memory_bytes, resource.RLIMIT_CPU: max_cpu_seconds}
    if any(limits.values()):
        limits[resource.RLIMIT_CORE] = 0
    for kind, most in limits.items():
        if most is not None:
            with suppress(ValueError, OSError):  # A lower limit is set already, or there is none.
                resource.setrlimit(kind, (most, most))


def run_program(
    command: Sequence[str], folder: os.PathLike[str], out: IO[bytes], err: IO[bytes], seconds: float
) -> int:
    """Returns the exit code of another program. Raises TimeoutError after `seconds`, or OSError."""
    process = subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=out,
        stderr=err,
        start_new_session=True,
    )
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    finally:
        if process.returncode is None:
            _end_with_children(process)


def _end_with_children(process: subprocess.Popen[bytes]) -> None:
    """SIGTERM comes first, because sudo and docker can pass it on."""
    if hasattr(os, "killpg"):
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(2)
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(OSError, subprocess.TimeoutExpired):
        process.kill()
        process.wait(2)
