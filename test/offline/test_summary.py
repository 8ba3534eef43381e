import copy

import pytest

from headpose_ros.offline.report import report_page
from headpose_ros.offline.rows import Row
from headpose_ros.offline.summary import MOST_SAMPLES, Summary
from test.support.pictures import with_heads


def test_times_add_up_and_a_long_recording_keeps_few_samples(tracker):
    (front,) = tracker.estimate(with_heads((320, 240, 140)))
    left = copy.copy(front)
    left.attention, left.target = "left_45", "<b>mirror"
    summary = Summary()
    for number in range(9000):
        heads = [[front], [], [left]][number // 3000] if number != 101 else []
        summary.add(Row("<i>.mp4", number, number / 10, heads, False, "", 0))
    (source,) = summary.sources()
    (person,) = source.people.values()
    assert source.seconds == pytest.approx(900)
    assert person.attention == pytest.approx({"front": 299.9, "left_45": 300})
    assert (
        len(person.samples) < MOST_SAMPLES
        and sum(sample.after_gap for sample in person.samples) == 3
    )
    page = report_page(summary, ["<script>"])
    assert "&lt;b&gt;mirror" in page and "299.9 s" in page
    assert not any(text in page for text in ("<b>", "<i>.mp4", "<script", "http"))
