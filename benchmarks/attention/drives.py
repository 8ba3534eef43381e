"""Scripts of drivers, and the events that each should give."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from headpose_ros import Event
from headpose_ros.geometry.shapes import angles_of, direction_of
from training.render.stage import turn_of

ROAD = "road"
# Yaw and pitch against the road ahead, in degrees.
ZONES = {
    ROAD: (0.0, 0.0),
    "side_mirror": (32.0, 4.0),
    "rear_mirror": (-26.0, -15.0),
    "screen": (-26.0, 19.0),
    "instruments": (3.0, 22.0),
}
# Where the road is against the camera's axis, and how far away the driver is.
MOUNTS = {"column": ((0, -14), 0.62), "pillar": ((-22, -4), 0.7), "mirror": ((18, 8), 0.66)}
# The head's share of a glance, and the seconds that the head and the gaze take over it.
STYLES = {"eyes": (0.0, 0.3, 0.05), "head": (1.0, 0.2, 0.2), "both": (0.6, 0.28, 0.08)}
TEACHING_SECONDS = 1.2


class Setup(NamedTuple):
    mount: str
    rate: int
    wears: tuple[str, ...] = ()
    infrared: bool = False


@dataclass
class Drive:
    """Teaching first, then attentive driving, then lapses and gestures."""

    setup: Setup
    seed: list[int]
    now: float = 0.0
    events: list[Event] = field(default_factory=list)
    # For each scored glance, how it was made. A return to the road is made as it was left.
    styles: dict[Event, str] = field(default_factory=dict)
    taught: dict[str, tuple[float, float]] = field(default_factory=dict)
    attentive: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        self._random = np.random.default_rng(self.seed)
        self._head, self._gaze = [(0.0, np.zeros(2))], [(0.0, np.zeros(2))]
        self._closures: list[tuple[float, float]] = []
        self._gestures: list[tuple[Event, float, float]] = []

    def zone_angles(self, zone: str) -> np.ndarray:
        return np.add(ZONES[zone], MOUNTS[self.setup.mount][0])

    def teach(self) -> None:
        for zone in reversed(ZONES):
            self._look(zone, TEACHING_SECONDS + 0.5, "both")
            self.taught[zone] = self.now - TEACHING_SECONDS - 0.2, self.now - 0.2

    def drive_attentively(self, seconds: float) -> None:
        start, random = self.now, self._random
        while self.now < start + seconds:
            zone, style = random.choice(list(ZONES)[1:]), random.choice(list(STYLES))
            for at, stay in ((zone, random.uniform(0.3, 1.2)), (ROAD, random.uniform(2.3, 4))):
                self.styles[self._look(str(at), stay, style)] = str(style)
        self.attentive = start, self.now

    def lapse(self) -> None:
        random = self._random
        for style in ("eyes", "head"):
            zone = str(random.choice(["screen", "instruments"]))
            self._expect("distracted", self._look(zone, random.uniform(3.4, 4.5), style).start)
            self._look(ROAD, 2.6, style)
        start = self.now
        for number in range(6):
            if number:
                self._look(ROAD, random.uniform(0.6, 1.2), "both")
            self._look("screen", random.uniform(1.8, 1.95), "both")
        self._expect("distracted", start)
        self._look(ROAD, 2.6, "both")
        for seconds in (random.uniform(1.25, 1.6), random.uniform(2, 2.6)):
            self._closures.append((self.now, self.now + seconds))
            self.now += seconds
            self._expect("eyes_closed", self.now - seconds)
            self.now += 1.2

    def gesture(self, each: int) -> None:
        random = self._random
        for kind in random.permutation(["nod", "shake"] * each):
            hertz, cycles = random.uniform(1.5, 3), random.integers(1 if kind == "nod" else 2, 4)
            degrees = random.uniform(8, 20) if kind == "nod" else random.uniform(12, 30)
            start, self.now = self.now, self.now + cycles / hertz
            self._gestures.append((self._expect(str(kind), start), hertz, degrees))
            self.now += 1.1

    def _expect(self, kind: str, start: float, target: str = "") -> Event:
        self.events.append(Event(1, kind, target, start, self.now))
        return self.events[-1]

    def _look(self, zone: str, seconds: float, style: str) -> Event:
        """A glance starts and ends when the gaze is half way."""
        share, head_seconds, gaze_seconds = STYLES[style]
        aim, leaves = ZONES[zone] + self._random.uniform(-2, 2, 2), self.now - gaze_seconds / 2
        for keys, end, taking in (
            (self._gaze, aim, gaze_seconds),
            (self._head, share * aim, head_seconds),
        ):
            last_time, last = keys[-1]
            start = max(leaves, last_time + 1e-3)
            keys += [(start, last), (start + taking, end)]
        self.now += seconds
        return self._expect("glance", self.now - seconds, zone)

    def script(self) -> dict[str, Any]:
        """With a key for every frame."""
        random, rate = np.random.default_rng([*self.seed, 1]), self.setup.rate
        times = np.arange(round(self.now * rate)) / rate
        road, distance = MOUNTS[self.setup.mount]
        # Nobody sits quite still in a car.
        waves = np.sin(times[:, None] * random.uniform(0.3, 2.5, 6) + random.uniform(0, 6, 6))
        heads = _eased(self._head, times) + road + 1.5 * waves[:, :2] + self._gesturing(times)
        gazes = _eased(self._gaze, times) + road
        lids, keys = self._lids(times, random), []
        for time, head, gaze, wave, lid in zip(times, heads, gazes, waves, lids):
            turn = turn_of(head[0], head[1], 2 * wave[2])
            keys.append(
                {
                    "time": time,
                    "position": 0.012 * wave[3:] + (0, -0.02, distance),
                    **{"yaw": head[0], "pitch": head[1], "roll": 2 * wave[2], "trunk_yaw": road[0]},
                    "eyes": angles_of(turn.inv().apply(direction_of(*gaze))),
                    "eyes_open": lid,
                }
            )
        seed, age = int(random.integers(1000, 10**9)), random.uniform(19, 75)
        person = {"seed": seed, "age": age, "wears": list(self.setup.wears), "keys": keys}
        lens = {"rate": rate, "fov": 40, "infrared": self.setup.infrared}
        return {"seconds": self.now, "seed": seed, "people": [person], **lens}

    def _gesturing(self, times: np.ndarray) -> np.ndarray:
        """A nod dips from level and comes back. A shake goes to both sides."""
        angles = np.zeros((len(times), 2))
        for event, hertz, degrees in self._gestures:
            during = (times >= event.start) & (times <= event.end)
            phase = 2 * np.pi * hertz * (times[during] - event.start)
            if event.kind == "nod":
                angles[during, 1] = degrees * (1 - np.cos(phase)) / 2
            else:
                angles[during, 0] = degrees * np.sin(phase) / 2
        return angles

    def _lids(self, times: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """The closures, and a blink of 0.1 to 0.25 s every 2 to 6 s."""
        starts = np.cumsum(random.uniform(2, 6, round(self.now)))
        blinks = [
            (start, start + random.uniform(0.1, 0.25))
            for start in starts
            if not any(begin - 0.8 < start < end + 0.5 for begin, end in self._closures)
        ]
        lids = np.ones(len(times))
        for start, end in blinks + self._closures:
            outside = np.maximum(start - times, times - end)
            lids = np.minimum(lids, np.clip(0.5 + outside / 0.08, 0, 1))
        return lids


def _eased(keys: list[tuple[float, np.ndarray]], times: np.ndarray) -> np.ndarray:
    key_times, values = zip(*keys)
    return PchipInterpolator(key_times, values)(times.clip(max=key_times[-1]))


# With the seconds of attentive driving: ten minutes in all. Fast films are dear, so they are short.
SETUPS = (
    (Setup("column", 15), 100),
    (Setup("pillar", 10, wears=("glasses",)), 125),
    (Setup("column", 10, wears=("glasses",), infrared=True), 100),
    (Setup("mirror", 10, wears=("cap",)), 125),
    (Setup("pillar", 10, infrared=True), 110),
    (Setup("mirror", 30), 30),
    (Setup("column", 60), 12),
)


def drive(seed: int, number: int, most_seconds: float = math.inf) -> Drive:
    setup, attentive_seconds = SETUPS[number]
    made = Drive(setup, [seed, number])
    made.teach()
    made.drive_attentively(min(attentive_seconds, most_seconds))
    if setup.rate > 30:
        made.gesture(each=1)
    else:
        made.lapse()
        made.gesture(each=3)
    return made
