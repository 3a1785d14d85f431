"""`convert --scheduler`, on real Dask clusters on this machine."""

import os
import socket
import sys

import pytest
from cli_support import RUSSIAN, TIMEOUT, files_under, finished, plant, started, with_backups
from distributed import LocalCluster, SchedulerPlugin

import stream_detect as sd

# Dask leaves sockets to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")

OLD = {f"{number // 10}/{number}": RUSSIAN.encode("cp1251") for number in range(200)}
NEW = dict.fromkeys(OLD, RUSSIAN.encode())


def local_cluster(workers):
    return LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        processes=False,
        n_workers=workers,
        threads_per_worker=1,
        dashboard_address="127.0.0.1:0",
    )


def patience(seconds):
    return os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": f"{seconds}s"}


class Backlog(SchedulerPlugin):
    """The most tasks that were ever waiting or running."""

    largest = 0

    def __init__(self, scheduler):
        self._tasks = scheduler.tasks

    def transition(self, *arguments, **details):
        unfinished = [
            one for one in self._tasks.values() if one.state in ("waiting", "queued", "processing")
        ]
        self.largest = max(self.largest, len(unfinished))


def test_dask_does_the_same_work_with_a_bounded_backlog():
    # The neighbours settle the first, and say nothing of the second.
    old = OLD | {"short": b"\xe0\xe1", "polish": b"Pawe\xb3"}
    plant(old)
    with local_cluster(2) as cluster:
        cluster.scheduler.add_plugin(backlog := Backlog(cluster.scheduler))
        # From another folder than the workers'.
        done = finished(
            "convert", ".", "--in-place", "--scheduler", cluster.scheduler_address, cwd="tree"
        )
        assert 0 < backlog.largest <= cluster.scheduler.n_tasks / 2
    assert (done.returncode, done.stderr.count(b"stream-detect: ")) == (1, 1)
    assert files_under("tree") == with_backups(old, NEW | {"short": "аб".encode()})


def test_a_cluster_without_workers_is_named_and_given_up():
    with local_cluster(0) as cluster:
        arguments = "convert", "--in-place", "ru.txt", "--scheduler", cluster.scheduler_address
        done = finished(*arguments, env=patience(2))
    assert (done.returncode, b"still has no workers" in done.stderr) == (1, True)


def test_a_worker_that_comes_late_does_the_work():
    plant(OLD)
    with (
        local_cluster(0) as cluster,
        started(
            "convert", "tree", "--out=out", "--scheduler", cluster.scheduler_address
        ) as process,
    ):
        assert b"has no workers" in process.stderr.readline()
        cluster.scale(1)
        assert process.wait(TIMEOUT) == 0
    assert files_under("out") == NEW


@pytest.mark.parametrize("trouble", ["missing", "another version"])
def test_a_scheduler_without_the_package_is_named(monkeypatch, trouble):
    # The scheduler runs in this process, and the command in another.
    if trouble == "missing":
        monkeypatch.setitem(sys.modules, "stream_detect", None)
    else:
        monkeypatch.setattr(sd, "__version__", "0.0.1")
    with local_cluster(1) as cluster:
        done = finished("convert", "--in-place", "ru.txt", "--scheduler", cluster.scheduler_address)
    assert (done.returncode, b"the scheduler lacks stream-detect" in done.stderr) == (1, True)


def test_a_scheduler_that_does_not_answer_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        done = finished(
            "convert", "--in-place", "ru.txt", "--scheduler", address, env=patience(0.2)
        )
    assert done.returncode == 1
    assert done.stderr.decode().startswith(f"stream-detect: {address}: ")
