import threading

from nextstop.store.sql.fair_lock import FairLock
from tests.support.serving import wait_for


def test_whoever_releases_goes_behind_those_who_wait():
    lock, order = FairLock(), []

    def write(name):
        assert lock.acquire(60)
        order.append(name)
        lock.release()

    assert lock.acquire(0)
    assert not lock.acquire(0)
    threading.Thread(target=write, args=["waiter"]).start()
    wait_for(lambda: len(lock._line) == 2)
    lock.release()
    write("holder")
    assert (order, lock.locked()) == (["waiter", "holder"], False)
