"""A lock that threads get in the order in which they asked."""

import threading
from collections import deque


class FairLock:
    """With a plain lock, a thread that writes in a loop takes it again before a waiter wakes."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._line: deque[object] = deque()  # its first holds the lock

    def acquire(self, timeout: float) -> bool:
        with self._changed:
            self._line.append(ticket := object())
            is_first = False
            try:
                is_first = self._changed.wait_for(lambda: self._line[0] is ticket, timeout)
            finally:
                if not is_first:
                    self._line.remove(ticket)
                    self._changed.notify_all()
            return is_first

    def release(self) -> None:
        with self._changed:
            self._line.popleft()
            self._changed.notify_all()

    def locked(self) -> bool:
        return bool(self._line)
