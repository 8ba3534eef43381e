"""The numbers of the report and of `--summary`."""

import tracemalloc

import pytest

from headpose_ros.offline.people.person import read_people
from headpose_ros.offline.people.timeline import SLOTS


def numbers(row, *names):
    return [float(row[name]) for name in names]


@pytest.mark.parametrize("rate", [10, 60])
def test_glance_measures(study, head, tmp_path, rate):
    script = [("road", 4), ("phone", 1), ("road", 2), ("phone", 3), ("road", 1), ("phone", 0.5)]
    targets = [target for target, seconds in script for _ in range(round(seconds * rate))]
    targets += ["away"] * (rate // 2)
    rows = study((n / rate, [head(1, target)]) for n, target in enumerate(targets))
    road, phone, away = rows
    assert [row["target"] for row in (road, phone, away)] == ["road", "phone", "away"]
    assert numbers(phone, "seconds", "share", "seen_seconds") == pytest.approx([4.5, 0.375, 12])
    measures = "glances", "glance_total", "glance_mean", "glance_longest", "long_glance_share"
    assert numbers(phone, *measures) == pytest.approx([3, 4.5, 1.5, 3, 1 / 3], abs=0.001)
    # A glance of just two seconds is not over two.
    assert numbers(road, *measures) == pytest.approx([3, 7, 7 / 3, 4, 1 / 3], abs=0.001)
    assert (away["glances"], away["glance_mean"], away["assumed_fov"]) == ("0", "", "60.0")
    page = (tmp_path / "report.html").read_text()
    for cell in ('"Total, s">4.50<', '"Mean, s">1.50<', '"Longest, s">3.00<', '2 s">33.3%<'):
        assert cell in page


def test_closed_eyes_are_a_share_of_the_time_in_which_they_were_seen(study, head):
    lids = [1.0] * 30 + [0.0] * 20 + [1.0] * 30 + [None] * 20
    (row,) = study((n / 10, [head(1, eyes_open=lid)]) for n, lid in enumerate(lids))
    names = "seen_seconds", "eyes_seen_seconds", "eyes_closed_share", "closures"
    assert numbers(row, *names) == pytest.approx([10, 8, 0.25, 1])


def test_who_looked_at_whom(study, head):
    frames = (
        (n / 10, [head(1, "h2" if n < 30 else "away"), head(2, "h1" if n >= 20 else "away")])
        for n in range(60)
    )
    looks = {(row["id"], row["target"]): row for row in study(frames)}
    assert numbers(looks["1", "h2"], "seconds", "mutual_seconds") == pytest.approx([3, 1])
    assert numbers(looks["2", "h1"], "seconds", "mutual_seconds") == pytest.approx([4, 1])
    assert looks["1", "away"]["mutual_seconds"] == ""


@pytest.mark.parametrize("jump", [600, -50])
def test_a_pause_or_a_restart_counts_for_nobody(study, head, jump):
    stamps = [100 + n / 10 + (jump if n >= 20 else 0) for n in range(40)]
    (row,) = study((stamp, [head(1)]) for stamp in stamps)
    assert numbers(row, "seen_seconds", "glances", "glance_total") == pytest.approx([4, 2, 3.8])


def test_a_long_chart_is_thinned_but_keeps_a_nod(study, head, tmp_path):
    study((n / 30, [head(1, pitch=12.0 if n == 2500 else 0.0)]) for n in range(4000))
    (person,) = read_people(tmp_path / "people.jsonl")
    (stroke,) = person.timeline.curves["pitch"]
    assert len(stroke) <= 2 * (SLOTS + 1) and max(angle for _, angle in stroke) == 12


def test_memory_does_not_grow_with_the_people_who_pass(study, head):
    def peak(people):
        tracemalloc.start()
        try:
            rows = study((n / 5, [head(1 + n // 2)]) for n in range(2 * people))
            assert sum(1 for _ in rows) == people
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # Imports.
    assert peak(1100) - peak(100) < 100_000
