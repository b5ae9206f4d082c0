"""The signals that stop a long-running command in good order."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Within the context, the first SIGTERM or SIGHUP acts as Ctrl-C, and later ones do nothing.

    SIGHUP comes when the terminal closes, often twice. Under `nohup` it stays ignored.
    """
    handlers = {signal.SIGTERM: _interrupt_once}
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        handlers[signal.SIGHUP] = _terminate
    with ExitStack() as stack:
        for number, handler in handlers.items():
            stack.callback(signal.signal, number, signal.signal(number, handler))
        yield


def _interrupt_once(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def _terminate(*_: object) -> None:
    # Uvicorn has a handler of its own for SIGTERM, and none for SIGHUP.
    signal.raise_signal(signal.SIGTERM)
