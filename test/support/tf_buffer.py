"""Stands in for tf2_ros where that is not installed. It looks up single links only."""

from collections import defaultdict
from types import SimpleNamespace

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from headpose_ros import Transform
from headpose_ros.sources.image_messages import nanoseconds_of


class TransformException(Exception):
    pass


class History:
    """The same without messages. `lookup` suits `TransformTree`."""

    def __init__(self):
        self.static, self.moving = {}, defaultdict(dict)

    def lookup(self, parent, child, nanoseconds):
        if (parent, child) in self.static:
            return self.static[parent, child]
        known = self.moving[parent, child]
        if nanoseconds in known:
            return known[nanoseconds]
        before = max((time for time in known if time < nanoseconds), default=None)
        after = min((time for time in known if time > nanoseconds), default=None)
        if before is None or after is None:
            return None
        share, (first, second) = (
            (nanoseconds - before) / (after - before),
            (known[before], known[after]),
        )
        turn = Slerp([0, 1], Rotation.from_quat([first.rotation, second.rotation]))(share)
        shift = np.multiply(first.translation, 1 - share) + np.multiply(second.translation, share)
        return Transform(tuple(shift), tuple(turn.as_quat()))


def _plain(link):
    t, q = link.transform.translation, link.transform.rotation
    return Transform((t.x, t.y, t.z), (q.x, q.y, q.z, q.w))


class Buffer:
    def __init__(self):
        self._history = History()

    def set_transform(self, link, authority):
        known = self._history.moving[link.header.frame_id, link.child_frame_id]
        known[nanoseconds_of(link.header.stamp)] = _plain(link)

    def set_transform_static(self, link, authority):
        self._history.static[link.header.frame_id, link.child_frame_id] = _plain(link)

    def clear(self):
        self._history.moving.clear()

    def lookup_transform_core(self, parent, child, time):
        found = self._history.lookup(parent, child, time.nanoseconds)
        if found is None:
            raise TransformException
        shift, turn = (SimpleNamespace(**dict(zip("xyzw", part))) for part in found)
        return SimpleNamespace(transform=SimpleNamespace(translation=shift, rotation=turn))
