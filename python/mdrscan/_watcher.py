"""Shows how a call is going."""

import logging
import sys
import time

LOGGER = logging.getLogger("mdrscan")
# A call that is over sooner shows no progress.
QUIET_SECONDS = 1.0
# Where the output is a file, each update stays in it, so there are fewer.
SECONDS_BETWEEN_LINES = 5.0


class Watcher:
    """Passes the log to `logging`, and keeps one line of progress on standard error."""

    def __init__(self, shows_progress: bool) -> None:
        self._shows_progress = shows_progress and sys.stderr is not None
        self._rewrites_line = self._shows_progress and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._next_update = time.monotonic() + QUIET_SECONDS
        self._width_shown = 0

    def log(self, is_warning: bool, event: str, message: str) -> None:
        level = logging.WARNING if is_warning else logging.INFO
        if LOGGER.isEnabledFor(level):
            self.clear()
            LOGGER.log(level, "%s", message)
        if event == "working":
            self._show(message)

    def progress(self, share: float, pace: str) -> None:
        self._show(f"scanned {share:.1%}, {pace}")

    def _show(self, words: str) -> None:
        if not self._shows_progress or time.monotonic() < self._next_update:
            return
        line = f"mdrscan: {words}"
        if self._rewrites_line:
            print("\r" + line.ljust(self._width_shown), end="", file=sys.stderr, flush=True)
            self._width_shown = len(line)
        else:
            print(line, file=sys.stderr, flush=True)
            self._next_update = time.monotonic() + SECONDS_BETWEEN_LINES

    def clear(self) -> None:
        if self._width_shown > 0:
            print("\r" + " " * self._width_shown + "\r", end="", file=sys.stderr, flush=True)
            self._width_shown = 0
