"""A line on standard error that shows how a search is going."""

import shutil
import sys
import threading
import time

_TICK_SECONDS = 0.2
_LOG_SECONDS = 5.0
_CLEAR_LINE = "\r\x1b[K"


class LiveLine:
    """Redraws its text beside a running clock on a terminal. Elsewhere it prints a line now and then."""

    def __init__(self) -> None:
        self._text = ""
        self._start = 0.0
        self._done = threading.Event()
        self._is_terminal = sys.stderr.isatty()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> "LiveLine":
        return self

    def show(self, text: str) -> None:
        is_first, self._text = not self._text, text
        if is_first:  # the clock leaves out compilation, which has its own message
            self._start = time.monotonic()
            self._ticker.start()

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._ticker.is_alive():
            self._ticker.join()
            if self._is_terminal:
                print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)

    def _tick(self) -> None:
        pause = _TICK_SECONDS if self._is_terminal else 1.0
        while not self._done.wait(pause):
            line = f"{time.monotonic() - self._start:3.0f} s  {self._text}"
            if self._is_terminal:
                line = f"{line}  (Ctrl-C keeps the best)"[: shutil.get_terminal_size().columns - 1]
                print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
            else:
                print(line, file=sys.stderr, flush=True)
                pause = _LOG_SECONDS
