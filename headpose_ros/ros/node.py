"""The lifecycle node: it creates, connects and ends the parts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.exceptions import NameValidationException
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from headpose_ros.errors import HeadPoseError
from headpose_ros.ros.diagnostics import Diagnostics
from headpose_ros.ros.feeds import Feed, SourceFeed, TopicFeed
from headpose_ros.ros.lookup import TfLookup
from headpose_ros.ros.parameters import Parameters
from headpose_ros.ros.pipeline import Pipeline
from headpose_ros.settings.parameter_file import NODE_NAME

TICKS_A_SECOND = 4


class HeadPoseNode(LifecycleNode):
    def __init__(self, **options: Any) -> None:
        super().__init__(NODE_NAME, automatically_declare_parameters_from_overrides=True, **options)
        self.pipeline: Pipeline | None = None
        self._feed: Feed | None = None
        self._ticks, self._shut_down = 0, False
        self._declared = Parameters(self, self._reconfigure)
        self._check_topic_names()
        self._diagnostics, self._lookup = Diagnostics(self), TfLookup(self)
        self.create_service(Trigger, "head_pose/set_straight_ahead", self._set_straight_ahead)
        # Housekeeping goes on while simulated time stands still.
        self.create_timer(
            1 / TICKS_A_SECOND, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        self._refuse_impossible_transitions()

    @property
    def finished(self) -> bool:
        return self._shut_down or bool(self._feed and self._feed.ended)

    def start(self) -> bool:
        """Configures and activates, unless a lifecycle manager is to. Logs any failure."""
        transitions = (
            self.trigger_configure,
            self.trigger_activate,
        ) * self._declared.node.autostart
        return all(transition() == TransitionCallbackReturn.SUCCESS for transition in transitions)

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        def configure() -> None:
            self.pipeline = Pipeline(self, self._declared, self._diagnostics, self._lookup)

        return self._attempt(configure)

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        def activate() -> None:
            assert self.pipeline
            settings, process = self._declared.node, self.pipeline.process
            if settings.source:
                self._feed = SourceFeed(
                    self, settings.source, settings.loop, process, self._diagnostics
                )
            else:
                self._feed = TopicFeed(self, settings.image, process)
            self.get_logger().info(f"Reading {self._feed.name}")

        return self._attempt(activate)

    def on_deactivate(self, state: Any = None) -> TransitionCallbackReturn:
        if self._feed and self.pipeline:
            self._feed.close()
            self.pipeline.pause()
        self._feed = None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: Any = None) -> TransitionCallbackReturn:
        self.on_deactivate()
        if self.pipeline:
            self.pipeline.close()
        self.pipeline = None
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any = None) -> TransitionCallbackReturn:
        self._shut_down = True
        return self.on_cleanup()

    def _attempt(self, transition: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            transition()
        except Exception as error:  # rclpy would swallow it without a word.
            self.get_logger().error(str(error) if isinstance(error, HeadPoseError) else repr(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _refuse_impossible_transitions(self) -> None:
        """rclpy raises out of the executor when, say, an active node is told to configure."""
        service = next(
            service for service in self.services if service.srv_name.endswith("change_state")
        )
        change_state = service.callback

        def guarded(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError:
                self.get_logger().warning(
                    "That transition is not possible from this state. Under a lifecycle manager, "
                    "start with autostart:=false."
                )
                response.success = False
                return response

        service.callback = guarded

    def _check_topic_names(self) -> None:
        for name in ("image", "camera_info", "depth"):
            topic = getattr(self._declared.node, name)
            try:
                if topic or name == "image":
                    self.resolve_topic_name(topic)
            except (NameValidationException, RuntimeError, ValueError):
                raise HeadPoseError(
                    f"{name} is '{topic}', which is not a topic name. See `ros2 topic list`; "
                    "a file or a device goes in source."
                ) from None

    def _reconfigure(self, changes: dict[str, Any]) -> None:
        if self.pipeline:
            self.pipeline.tracker.configure(**changes)

    def _set_straight_ahead(self, request: Any, response: Any) -> Any:
        head = self.pipeline.primary if self.pipeline else None
        if head is None:
            response.message = "No head is in view. Face straight ahead, and call again."
            return response
        angles = [round(angle, 2) for angle in head.angles]
        (result,) = self.set_parameters([Parameter("straight_ahead", value=angles)])
        response.success = result.successful
        response.message = (
            result.reason or f"To keep it, put this in the parameter file: straight_ahead: {angles}"
        )
        return response

    def _tick(self) -> None:
        if self._feed:
            self._feed.tick()
        if self.pipeline:
            self.pipeline.companions.tick()
        self._ticks += 1
        if self._ticks % TICKS_A_SECOND == 0:
            facts, warning = self.pipeline.status() if self.pipeline else ({}, "")
            self._diagnostics.publish(
                self._feed.name if self._feed else "", facts, warning, bool(self._feed)
            )
