"""`reconcile` decides from frozen evidence alone."""

import gc
import os
from dataclasses import FrozenInstanceError
from enum import Enum
from types import MappingProxyType

import pytest
from log_support import compress, meddling, write

from stream_detect._follow.files import LogFile
from stream_detect._follow.listing import Comparison, Findings, Survey
from stream_detect._follow.logs import KnownFile, Log
from stream_detect._follow.reconcile import reconcile
from stream_detect._follow.waits import Timings, Waits

pytestmark = pytest.mark.usefixtures("in_folder")


@pytest.fixture
def shipper(start, log):
    write(log, "file 1", age=9)
    shipper = start(most_open=0)
    compress(log.rename("app.log.2"))
    write("app.log.1", "file 2", age=8)
    write(log, "file 3")
    return shipper


@pytest.fixture
def listing(shipper):
    follower, found = shipper.feed.follower, Findings(shipper.now)
    survey = Survey(follower.catalog, found)
    survey.run(follower.catalog.logs.values(), [], list)
    return Comparison(survey.freeze(0, 0), found, follower._descriptors, Waits(0)).run()


def parts_of(value):
    seen, queue = {}, [value]
    while queue:
        part = queue.pop()
        if id(part) not in seen and not isinstance(part, type | Enum):
            seen[id(part)] = part
            is_view = isinstance(part, MappingProxyType)
            queue += [*part, *part.values()] if is_view else gc.get_referents(part)
    return seen.values()


def test_a_listing_holds_nothing_that_can_change(listing):
    kinds = set(map(type, parts_of(listing)))
    assert not any(
        issubclass(kind, Log | KnownFile | LogFile | list | set | dict) for kind in kinds
    )
    with pytest.raises(FrozenInstanceError):
        listing.logs[0].files[0].is_gone = True


def test_the_plan_does_not_depend_on_what_has_happened_since(shipper, listing):
    plan = reconcile(listing, Timings())
    [arrivals] = plan.arrivals.values()
    assert [os.path.basename(each.entry.name) for each in arrivals] == ["app.log.1", "app.log"]
    os.unlink("app.log.1")
    shipper.catch_up()
    with meddling(lambda: pytest.fail("it looked at the disk")):
        assert reconcile(listing, Timings()) == plan
