"""The names by which heads and frames are known outside the node."""

from __future__ import annotations

from collections.abc import Iterable

from headpose_ros.geometry.shapes import Target, is_person_name, person_name

# tf never forgets a frame, so numbers are used again after this many heads.
NUMBERS = 256


class Names:
    """In a namespace every name has a prefix, so that two cameras do not clash."""

    def __init__(self, namespace: str = "") -> None:
        self._prefix = "".join(f"{part}_" for part in namespace.split("/") if part)
        self.view_frame = f"{self._prefix}head_pose_view"
        self.camera_frame = f"{self._prefix}camera_optical_frame"
        # By track, from the longest unseen to the latest. A hidden head keeps its number.
        self._numbers: dict[int, int] = {}

    def faces(self, tracks: Iterable[int]) -> list[str]:
        """REP-155 face ids. They start with a letter, as a part of a topic's name must."""
        tracks = list(tracks)
        for track in tracks:
            if track in self._numbers:
                self._numbers[track] = self._numbers.pop(track)
        for track in tracks:
            if track not in self._numbers:
                if len(self._numbers) < max(NUMBERS, len(tracks)):
                    self._numbers[track] = len(self._numbers) + 1
                else:
                    self._numbers[track] = self._numbers.pop(next(iter(self._numbers)))
        return [self.face(track) for track in tracks]

    def face(self, track: int) -> str:
        """Of someone who is in view, or lately was."""
        if track not in self._numbers:
            self.faces([track])
        return self._prefix + person_name(self._numbers[track])

    def target(self, name: str, configured: Iterable[Target]) -> str:
        """A target that is another person goes by their face id."""
        if not is_person_name(name) or any(target.name == name for target in configured):
            return name
        return self.face(int(name[1:]))
