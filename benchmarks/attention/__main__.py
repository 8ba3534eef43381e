"""Scores events and ids on scripted renders. docs/events.md has the method and the figures."""

from __future__ import annotations

import math
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import click
import cv2

from benchmarks.attention.crossings import crossing, ids_survive
from benchmarks.attention.drives import ROAD, SETUPS, Drive, drive
from benchmarks.attention.films import Film
from benchmarks.attention.scores import GESTURES, Scores, ended_events
from headpose_ros import Direction, Event, HeadTracker, taught_direction
from headpose_ros.sources.videos import Video


class Trial(NamedTuple):
    drive_seed: int
    drives: int
    most_attentive_seconds: float
    crossing_seed: int
    crossings: int


# No person, light or script is in both. Change the code only for what TUNING shows.
TUNING = Trial(drive_seed=1, drives=3, most_attentive_seconds=20, crossing_seed=2027, crossings=40)
REPORTING = Trial(
    drive_seed=2027,
    drives=len(SETUPS),
    most_attentive_seconds=math.inf,
    crossing_seed=2028,
    crossings=36,
)


def watch(script: Drive, film: Film) -> list[Event]:
    """Teaches the zones from the start of the film, as a user would, and watches the rest."""
    tracker, frames = HeadTracker(backend="cpu"), film.frames()
    lesson = []
    for stamp, image in frames:
        lesson += [(stamp, head) for head in tracker.update(image, stamp, film.camera)[:1]]
        if stamp >= script.taught[ROAD][1]:
            break
    zones: list[Direction] = []
    for name, (start, end) in script.taught.items():
        heads = [head for stamp, head in lesson if start <= stamp <= end]
        zones.append(taught_direction(name, heads))
    tracker.configure(targets=tuple(zones))
    seen = ((stamp, tracker.update(image, stamp, film.camera)) for stamp, image in frames)
    return ended_events(seen, targets=tuple(zones), attend_to=[ROAD])


def _share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / max(len(outcomes), 1):.1%})"


def _score_drives(trial: Trial, films: Path) -> None:
    scores = Scores()
    for number in range(trial.drives):
        script, alone = drive(trial.drive_seed, number, trial.most_attentive_seconds), Scores()
        events = watch(script, Film(script.script(), films))
        alone.add(script, events)
        scores.add(script, events)
        click.echo(f"{script.setup}: glances {_share(alone.outcomes['glances'])}")
    for name, outcomes in sorted(scores.outcomes.items()):
        click.echo(f"{name}: {_share(outcomes)}")
    click.echo(
        f"false in {scores.seconds / 60:.1f} minutes, {scores.attentive_seconds / 60:.1f} of them "
        f"attentive driving: {dict(scores.false)}"
    )


def _score_crossings(trial: Trial, films: Path) -> None:
    tracker, outcomes = HeadTracker(backend="cpu"), []
    for number in range(trial.crossings):
        film = Film(crossing(trial.crossing_seed, number), films)
        tracker.reset()
        frames = [tracker.update(image, stamp, film.camera) for stamp, image in film.frames()]
        outcomes.append(ids_survive(frames, film.truths))
    judged = [outcome for outcome in outcomes if outcome is not None]
    click.echo(f"crossings with both ids kept: {_share(judged)}")
    click.echo(f"left out, since someone was not found beforehand: {outcomes.count(None)}")


def _count_gestures(video: Path) -> None:
    tracker = HeadTracker(backend="cpu")
    frames = [(s.stamp, tracker.update(s.frame, s.stamp)) for s in Video(video).shots()]
    counts = Counter(event.kind for event in ended_events(frames))
    gestures = ", ".join(f"{counts[kind]} {kind}s" for kind in GESTURES)
    click.echo(f"{video.name}: {gestures} in {frames[-1][0] - frames[0][0]:.0f} s")


@click.command()
@click.argument("videos", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--films", required=True, type=Path, help="The folder that keeps the renders.")
@click.option("--tuning", is_flag=True, help="Use the set that is there to be tuned on.")
@click.option("--only", type=click.Choice(["drives", "crossings", "videos"]))
def main(videos: tuple[Path, ...], films: Path, tuning: bool, only: str | None) -> None:
    """Nods and shakes are also counted in VIDEOS, which should have none."""
    cv2.setNumThreads(1)
    trial = TUNING if tuning else REPORTING
    if only in (None, "drives"):
        _score_drives(trial, films)
    if only in (None, "crossings"):
        _score_crossings(trial, films)
    if only in (None, "videos"):
        for video in videos:
            _count_gestures(video)


if __name__ == "__main__":
    main()
