"""Run someone else's code within a time budget, and survive its errors and its hangs."""

import contextvars
import ctypes
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import TypeVar

from ..cases.case import Case
from ..common.limits import COMPILE_SECONDS
from ..results.record import Settled, Verdict
from ..stats import sequential

T = TypeVar("T")

POLL_SECONDS = 0.05
PREPARE_SECONDS = 120  # at least, for what is not compiling, such as building a graph
#: Time in these modules is not charged. They are not interrupted either, which would corrupt them.
COMPILERS = (
    *("numba.core", "llvmlite", "jax._src.compiler", "jax._src.interpreters", "importlib"),
    *("pytensor.graph.rewriting", "pytensor.link.c.cmodule", "pytensor.link.numba.cache"),
)


class Broken(Settled):
    """The code under test crashed, or returned something unusable."""

    verdict = Verdict.ERROR


class OutOfTime(Broken, sequential.OutOfTime):
    """An error only if no run had finished."""


class Clock:
    """The clock can stop a check. It has no other say."""

    def __init__(self, what: str, seconds: float) -> None:
        self._what, self._seconds = what, seconds
        self._deadline = time.monotonic() + seconds
        self._compile_seconds_left: float = COMPILE_SECONDS

    def prepare(self, call: Callable[[], T]) -> T:
        """Run `call()` outside the budget, on a clock of its own."""
        start = time.monotonic()
        value = Clock(self._what, max(self._seconds, PREPARE_SECONDS)).run(call)
        self._deadline += time.monotonic() - start
        return value

    def run(self, call: Callable[[], T]) -> T:
        """`call()`, in a thread of its own so that it can be given up on."""
        future: Future[T] = Future()

        def work() -> None:
            try:
                future.set_result(call())
            except BaseException as error:  # SystemExit too: a sampler may call sys.exit
                future.set_exception(error)

        thread = threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True)
        self._require_time()
        polled = time.monotonic()
        thread.start()
        try:
            while not future.done():
                wait([future], POLL_SECONDS)
                free = _is_compiling(thread) and self._compile_seconds_left > 0
                before, polled = polled, time.monotonic()
                if free:
                    self._deadline += polled - before
                    self._compile_seconds_left -= polled - before
                elif not future.done():
                    self._require_time()
        finally:
            if not future.done() and thread.ident:
                # This stops Python code at its next line. A hang in compiled code is left behind.
                stop = ctypes.py_object(SystemExit)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), stop)
        error = future.exception()
        if error is None or isinstance(error, Settled | KeyboardInterrupt):
            return future.result()
        place = traceback.extract_tb(error.__traceback__)[-1]
        detail = " ".join(str(error).split())[:400]
        where = f"{Path(place.filename).name}, line {place.lineno}"
        raise Broken(
            f"The {self._what} raised {type(error).__name__}: {detail} ({where})"
        ) from error

    def _require_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise OutOfTime(
                f"The {self._what} ran out of time. If it is only slow, raise max_seconds."
            )


def _is_compiling(thread: threading.Thread) -> bool:
    frame = sys._current_frames().get(thread.ident or 0)
    return frame is not None and any(
        each.f_code is Case.once.__code__
        or str(each.f_globals.get("__name__")).startswith(COMPILERS)
        for each, _ in traceback.walk_stack(frame)
    )
