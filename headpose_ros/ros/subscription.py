"""A subscription that takes on its publishers' quality of service."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from headpose_ros.ros.types import message_class

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

# The newest two messages are kept: a frame that DDS had to repair arrives together with the next.
DEPTH = 2


class MatchedSubscription:
    """Reliable if every publisher is, since large best-effort frames are mostly lost.

    Call `match` now and then.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        kind: str,
        callback: Callable[[Any], None],
        latched: bool = False,
    ) -> None:
        """With `latched`, a message that was published once, earlier, is received too."""
        self._node, self._callback, self._kind, self._latched = node, callback, kind, latched
        self._given_topic = topic
        self.topic: str = node.resolve_topic_name(topic)
        self._profile: tuple | None = None
        self._subscription: Any = None
        self.match()

    def match(self) -> None:
        offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(self.topic)]
        if not offers and self._profile:
            return
        reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        stored = {offer.durability for offer in offers} == {DurabilityPolicy.TRANSIENT_LOCAL}
        profile = reliable, stored and self._latched
        if profile == self._profile:
            return
        self.close()
        qos = QoSProfile(
            depth=DEPTH,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL
            if profile[1]
            else DurabilityPolicy.VOLATILE,
        )
        # rclpy would warn of the very mismatch that the next call mends.
        events = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._subscription = self._node.create_subscription(
            message_class(self._kind),
            self._given_topic,
            self._callback,
            qos,
            event_callbacks=events,
        )
        self._profile = profile

    def close(self) -> None:
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._profile = None
