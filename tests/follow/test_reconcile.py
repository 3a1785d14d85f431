"""`reconcile` decides from the known files and frozen evidence, and changes nothing."""

import gc
import os
from dataclasses import FrozenInstanceError
from enum import Enum
from types import MappingProxyType

import pytest
from log_support import compress, meddling, write

from stream_detect._follow.files import Descriptors, LogFile
from stream_detect._follow.listing import Comparison, Survey
from stream_detect._follow.logs import KnownFile, Log
from stream_detect._follow.reconcile import reconcile
from stream_detect._follow.waits import Timings, Waits

pytestmark = pytest.mark.usefixtures("in_folder")


@pytest.fixture
def listing(start, log):
    write(log, "file 1", age=9)
    shipper = start(most_open=0)
    compress(log.rename("app.log.2"))
    write("app.log.1", "file 2", age=8)
    write(log, "file 3")
    catalog = shipper.feed.follower.catalog
    survey = Survey(catalog, shipper.now, {})
    survey.run(catalog.logs.values(), [], list)
    return Comparison(survey.freeze(0, 0), survey, Descriptors(0), Waits(0)).run()


def parts_of(value):
    """The logs and known files are not evidence, but what the evidence is about."""
    seen, queue = {}, [value]
    while queue:
        part = queue.pop()
        if id(part) not in seen and not isinstance(part, type | Enum | Log | KnownFile):
            seen[id(part)] = part
            is_view = isinstance(part, MappingProxyType)
            queue += [*part, *part.values()] if is_view else gc.get_referents(part)
    return seen.values()


def test_the_evidence_holds_nothing_that_can_change(listing):
    kinds = set(map(type, parts_of(listing)))
    assert not any(issubclass(kind, LogFile | list | set | dict) for kind in kinds)
    with pytest.raises(FrozenInstanceError):
        next(iter(listing.entries.values())).name = "another"


def test_it_neither_looks_at_the_disk_nor_changes_what_is_known(listing):
    def known():
        return dict(vars(log)), [repr(file) for file in log.files]

    [log] = listing.candidates
    before = known()
    plan = reconcile(listing, Timings())
    names = [os.path.basename(each.entry.name) for each in plan.arrivals[log]]
    assert names == ["app.log.1", "app.log"]
    os.unlink("app.log.1")
    with meddling(lambda: pytest.fail("it looked at the disk")):
        assert reconcile(listing, Timings()) == plan
    assert known() == before
