"""Run cells in worker processes, here or on a Dask cluster. A lost worker costs one cell."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import as_completed
from typing import Any

from ..common.limits import COMPILE_SECONDS
from ..results.result import Result
from .cell import Cell

THREAD_LIMITS = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")]
#: Ends a worker whose compiled code hangs with the interpreter's lock held. Windows has none.
SILENT = getattr(signal, "SIGVTALRM", None)
ONE_XLA_THREAD = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"


def on_this_machine(cells: list[Cell], jobs: int | None) -> Generator[Result, None, None]:
    """Results as they finish. Each worker has one thread, however many workers there are."""
    import pebble

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for name in THREAD_LIMITS:  # read by the workers as they start
        os.environ.setdefault(name, "1")
    os.environ.setdefault("XLA_FLAGS", ONE_XLA_THREAD)
    workers = max(min(jobs or cores or 1, len(cells)), 1)
    patience = max((cell.patience for cell in cells), default=0)
    pool = pebble.ProcessPool(
        workers,
        initializer=_start_worker,
        initargs=[patience],
        context=multiprocessing.get_context("spawn"),
    )
    if workers > 1:  # the catalogue runs from simple to costly, and a costly cell must not be last
        cells = cells[::-1]
    try:
        futures = {
            pool.schedule(_run, [cell], timeout=patience + COMPILE_SECONDS): cell for cell in cells
        }
        for future in as_completed(futures):
            yield _outcome(futures[future], future.result)
    finally:
        pool.stop()
        pool.join()


def on_cluster(cells: list[Cell], address: str) -> Generator[Result, None, None]:
    """The same through a Dask scheduler, which runs a cell again if its worker dies."""
    try:
        import distributed
    except ImportError:
        raise ValueError(
            '--scheduler needs Dask. Install it with `pip install "dask[distributed]"`.'
        ) from None
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        futures = {client.submit(_run_on_cluster, cell, pure=False): cell for cell in cells}
        for future in distributed.as_completed(futures):
            if future.cancelled():
                raise ValueError(f"the Dask scheduler at {address} went away")
            yield _outcome(futures[future], future.result)


def _outcome(cell: Cell, result: Callable[[], Any]) -> Result:
    try:
        return Result.from_dict(result())
    except ValueError:
        raise  # bad usage, which ends the run
    except Exception as error:
        code = getattr(error, "exitcode", None)
        if isinstance(error, TimeoutError) or (SILENT and code == -SILENT):
            return cell.lost("The sampler ran out of time, and its worker was stopped.")
        detail = (
            f"exit code {code}" if code is not None else f"{type(error).__name__}: {error}"[:300]
        )
        return cell.lost(f"The worker crashed while it ran this check ({detail}).")


def _run(cell: Cell) -> dict[str, Any]:
    return cell.run().to_dict()


def _run_on_cluster(cell: Cell) -> dict[str, Any]:
    from threadpoolctl import threadpool_limits

    # PyTensor's compiler is not made for threads, so a worker takes one cell at a time.
    with _ONE_AT_A_TIME, threadpool_limits(1):
        return _run(cell)


_ONE_AT_A_TIME = threading.Lock()


def _start_worker(patience: float) -> None:
    """Leave Ctrl-C and the results to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    multiprocessing.current_process()._config["daemon"] = False  # type: ignore[attr-defined]  # a sampler may fork
    parent = multiprocessing.parent_process()

    def watch() -> None:
        while parent and parent.is_alive():
            if SILENT:  # put off for as long as this thread gets to run
                signal.setitimer(signal.ITIMER_VIRTUAL, min(patience, 1e8))
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
