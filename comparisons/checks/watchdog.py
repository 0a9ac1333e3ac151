"""Run someone else's code, and survive its errors and its hangs."""

import contextvars
import ctypes
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import TypeVar

from ..results.record import Settled, Verdict

T = TypeVar("T")


class Broken(Settled):
    """The code under test crashed, ran out of time, or returned something unusable."""

    verdict = Verdict.ERROR


def guarded(what: str, call: Callable[[], T], seconds: float) -> T:
    """`call()`, in a thread of its own so that it can be given up on."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:  # SystemExit too: a sampler may call sys.exit
            future.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True)
    thread.start()
    try:
        finished = wait([future], min(max(seconds, 0), threading.TIMEOUT_MAX / 2)).done
    finally:
        if not future.done() and thread.ident:
            # This stops Python code at its next line. A hang in compiled code is left behind.
            stop = ctypes.py_object(SystemExit)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident), stop)
    if not finished:
        raise Broken(f"The {what} ran out of time. If it is only slow, raise max_seconds.")
    error = future.exception()
    if error is None or isinstance(error, Settled | KeyboardInterrupt):
        return future.result()
    place = traceback.extract_tb(error.__traceback__)[-1]
    detail = " ".join(str(error).split())[:400]
    where = f"{Path(place.filename).name}, line {place.lineno}"
    raise Broken(f"The {what} raised {type(error).__name__}: {detail} ({where})") from error
