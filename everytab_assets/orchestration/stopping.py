"""Turns Ctrl-C and SIGTERM into one exception, so that a second signal cannot cut short the sealing of the journal."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dagster import DagsterExecutionInterruptedError

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def stoppable() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    asked = threading.Event()

    def on_signal(*_: object) -> None:
        if not asked.is_set():
            asked.set()
            raise KeyboardInterrupt

    before = {number: signal.signal(number, on_signal) for number in _SIGNALS}
    try:
        yield
    except BaseException:
        if not asked.is_set():  # DuckDB has an error of its own for an interrupt
            raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if asked.is_set():
        raise DagsterExecutionInterruptedError("Stopped. Finished work is kept: run it again to go on.")
