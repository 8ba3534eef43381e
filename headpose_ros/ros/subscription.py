"""A subscription that takes on its publishers' type and quality of service."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from headpose_ros.ros.types import message_class
from headpose_ros.sources.image_messages import COMPRESSED_IMAGE, IMAGE

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

# The newest two messages are kept: a frame that DDS had to repair arrives together with the next.
DEPTH = 2


class _Terms(NamedTuple):
    kind: str
    reliable: bool
    stored: bool


class MatchedSubscription:
    """Reliable if every publisher is, since large best-effort frames are mostly lost.

    Call `match` now and then.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        kinds: Sequence[str],
        callback: Callable[[Any], None],
        latched: bool = False,
    ) -> None:
        """Of the message types in `kinds`, the first is taken until a publisher offers another.

        With `latched`, a message that was published once, earlier, is received too.
        """
        self._node, self._callback, self._kinds, self._latched = node, callback, kinds, latched
        self._given_topic = topic
        self.topic: str = node.resolve_topic_name(topic)
        self._terms: _Terms | None = None
        self._subscription: Any = None
        self.match()

    def match(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        offered = {publisher.topic_type for publisher in publishers}
        kind = next((kind for kind in self._kinds if kind in offered), self._kinds[0])
        offers = [info.qos_profile for info in publishers if info.topic_type == kind]
        if not offers and self._terms:
            return
        durabilities = {offer.durability for offer in offers}
        terms = _Terms(
            kind=kind,
            reliable=all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers),
            stored=self._latched and durabilities == {DurabilityPolicy.TRANSIENT_LOCAL},
        )
        if terms == self._terms:
            return
        self.close()
        qos = QoSProfile(depth=DEPTH)
        if not terms.reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if terms.stored:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        # rclpy would warn of the very mismatch that the next call mends.
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscription = self._node.create_subscription(
            message_class(kind),
            self._given_topic,
            self._callback,
            qos,
            event_callbacks=events,
        )
        self._terms = terms

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._terms = None


def image_subscription(
    node: Node, topic: str, callback: Callable[[Any], None]
) -> MatchedSubscription:
    """Its name is only a first guess at whether the topic is compressed."""
    kinds = [IMAGE, COMPRESSED_IMAGE]
    if "compressed" in node.resolve_topic_name(topic).rpartition("/")[2]:
        kinds.reverse()
    return MatchedSubscription(node, topic, kinds, callback)
