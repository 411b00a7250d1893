"""Threads for the library's long calls, so that the caller's thread can always take Ctrl-C."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
Work = tuple[Future[Any], Callable[[], Any]]


def _run(future: Future[T], work: Callable[[], T]) -> None:
    try:
        if future.set_running_or_notify_cancel():
            future.set_result(work())
    except BaseException as error:
        future.set_exception(error)


def _serve(queue: SimpleQueue[Work | None]) -> None:
    while item := queue.get():
        _run(*item)
        del item
    queue.put(None)


class Workers:
    """Starts calls in their order. The threads end with this object.

    Unlike ThreadPoolExecutor, it never delays the interpreter's exit, and finalizers may submit.
    """

    def __init__(self, name: str, count: int) -> None:
        self._queue: SimpleQueue[Work | None] = SimpleQueue()
        weakref.finalize(self, self._queue.put, None).atexit = False
        for _ in range(count):
            threading.Thread(target=_serve, args=[self._queue], name=name, daemon=True).start()

    def submit(self, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._queue.put((future, work))
        return future

    def count_queued(self) -> int:
        """Of the calls that have not started."""
        return self._queue.qsize()
