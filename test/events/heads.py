"""Heads as a faultless tracker would give them."""

import math

import numpy as np

from headpose_ros import AttentionMonitor, Head
from headpose_ros.geometry import rotations

RATES = (10, 15, 24, 30, 60)


def head(target="camera", eyes_open=1.0, yaw=0.0, pitch=0.0, number=1, **fields):
    turn = rotations.from_euler(math.radians(yaw), math.radians(pitch), 0.0)
    return Head(
        id=number,
        box=(0.0, 0.0, 1.0, 1.0),
        position=np.array([0.0, 0.0, 1.0]),
        orientation=np.array(rotations.multiply(rotations.FRONTAL, turn)),
        covariance=np.eye(6),
        confidence=1.0,
        attention="front",
        attention_scores={},
        target=target,
        target_score=1.0,
        eyes_open=eyes_open,
        **fields,
    )


def frames_of(spans, rate):
    """Each span is its seconds, and a head, a target's name, or None for nobody."""
    ends = np.cumsum([seconds for seconds, _ in spans])
    shown = [head(what) if isinstance(what, str) else what for _, what in spans]
    for number in range(round(ends[-1] * rate)):
        one = shown[np.searchsorted(ends, number / rate + 1e-6)]
        yield number / rate, [one] if one else []


def watch(spans, rate=30, **settings):
    """The ended events, and each state in turn."""
    monitor, events, states = AttentionMonitor(**settings), [], []
    for stamp, heads in frames_of(spans, rate):
        events += monitor.update(stamp, heads)
        if states[-1:] != [monitor.state]:
            states.append(monitor.state)
    return [event for event in events + monitor.finish() if event.end is not None], states


def times(events, kind):
    return np.array([(e.start, e.end) for e in events if e.kind == kind]).reshape(-1, 2)
