"""What the user asked to have written, and the checks that come before any work."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from headpose_ros.errors import HeadPoseError
from headpose_ros.offline import tables
from headpose_ros.offline.jobs import results
from headpose_ros.offline.jobs.store import Store
from headpose_ros.offline.report.page import is_our_report
from headpose_ros.offline.video_writer import check_video_name, is_our_video
from headpose_ros.sources.bags.bag import Bag
from headpose_ros.sources.photos import Photo
from headpose_ros.sources.recording import Recording
from headpose_ros.sources.videos import Video
from headpose_ros.support.files import IsOurs, check_output


def _is_our_bag(path: Path) -> bool:
    # Imported here, so that photos and videos need no bag library.
    from headpose_ros.offline.bag_writer import is_our_bag

    return is_our_bag(path)


def is_earlier_output(recording: Recording) -> bool:
    if isinstance(recording, Bag):
        return _is_our_bag(recording.path)
    return isinstance(recording, Video) and is_our_video(recording.path)


@dataclass(frozen=True)
class Outputs:
    jsonl: Path | None = None
    csv: Path | None = None
    events: Path | None = None
    summary: Path | None = None
    video: Path | None = None
    bag: Path | None = None
    report: Path | None = None
    out: Path | None = None

    @property
    def is_empty(self) -> bool:
        return not any(vars(self).values())

    def parts(self) -> frozenset[str]:
        """Which of each input's tables they are made from."""
        if self.out:
            return results.ALL_PARTS
        wanted = {
            results.FRAMES: self.jsonl or self.bag,
            results.CONTEXT: self.bag,
            results.HEADS: self.csv,
            results.EVENTS: self.events,
            results.SUMMARY: self.summary,
            results.PEOPLE: self.report or self.is_empty,
        }
        return frozenset(part for part, is_wanted in wanted.items() if is_wanted)

    def videos(self, recordings: list[Recording]) -> dict[Recording | None, Path]:
        """A video for each recording, and under None, one of all the photos."""
        video = self.video
        if video is None:
            return {}
        check_video_name(video)
        owners = list(dict.fromkeys(None if isinstance(r, Photo) else r for r in recordings))
        if len(owners) == 1:
            return {owners[0]: video}
        return {
            owner: video.with_stem(
                f"{video.stem}-{number}-{owner.path.stem if owner else 'photos'}"
            )
            for number, owner in enumerate(owners, 1)
        }

    def files(self, recordings: list[Recording]) -> list[tuple[Path, IsOurs]]:
        """Each with the way to know an earlier one of its kind."""
        kinds: list[tuple[Path | None, IsOurs]] = [
            (self.jsonl, tables.is_our_jsonl),
            (self.csv, tables.is_our_csv),
            (self.events, tables.is_our_events),
            (self.summary, tables.is_our_summary),
            (self.report, is_our_report),
            (self.bag, _is_our_bag),
            *((path, is_our_video) for path in self.videos(recordings).values()),
        ]
        return [(path, is_ours) for path, is_ours in kinds if path]


def check_outputs(
    files: list[tuple[Path, IsOurs]], inputs: list[Path], overwrite: bool, store: Store | None
) -> None:
    # Looked up by set: there may be a video for each of thousands of inputs.
    sources = {source.resolve() for source in inputs}
    above_sources = {folder: source for source in sources for folder in source.parents}
    targets = [path.resolve() for path, _ in files]
    above_targets = {folder for target in targets for folder in target.parents}
    if store:
        above_targets |= {store.folder, *store.folder.parents}
        if sources & {store.folder, *store.folder.parents}:
            raise HeadPoseError(
                f"{store.folder} is an input, or part of one. Choose another --out."
            )
    taken: set[Path] = set()
    for (path, is_ours), target in zip(files, targets):
        if target in taken or target in above_targets:
            raise HeadPoseError(f"{path} is, or holds, another output. Choose another name.")
        taken.add(target)
        related = sources & {target, *target.parents, above_sources.get(target)}
        # A run that goes on where it was stopped must be able to finish its outputs.
        check_output(path, is_ours, related, overwrite or bool(store and store.has_made(path)))
