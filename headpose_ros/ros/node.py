"""The lifecycle node: it creates, connects and ends the parts."""

from __future__ import annotations

import gc
from collections.abc import Callable
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.exceptions import NameValidationException
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from headpose_ros.errors import HeadPoseError
from headpose_ros.ros.diagnostics import Diagnostics
from headpose_ros.ros.feeds import Feed, SourceFeed, TopicFeed
from headpose_ros.ros.lookup import TfListener
from headpose_ros.ros.outputs.pictures import sender_beside
from headpose_ros.ros.parameters import Parameters
from headpose_ros.ros.pipeline import NO_FRAMES, Pipeline
from headpose_ros.ros.transport import Transport
from headpose_ros.settings.parameter_file import NODE_NAME
from headpose_ros.support.allocator import return_free_memory
from headpose_ros.tracking.head import user_angles

TICKS_A_SECOND = 5
# Losing more than this share of a camera's frames is worth a warning.
MOST_LOSS = 0.1


class HeadPoseNode(LifecycleNode):
    def __init__(self, transport: Transport | None = None, **options: Any) -> None:
        # `Parameters` vets the undeclared ones, which is how a target is added while running.
        super().__init__(
            NODE_NAME,
            automatically_declare_parameters_from_overrides=True,
            allow_undeclared_parameters=True,
            **options,
        )
        self._transport = transport or Transport()
        self.pipeline: Pipeline | None = None
        self._feed: Feed | None = None
        self._shut_down = self._has_garbage = False
        self._ticks_to_report, self._reported_outage = TICKS_A_SECOND, NO_FRAMES
        self._declared = Parameters(self, self._reconfigure)
        self._check_topic_names()
        self._diagnostics, self._tf = Diagnostics(self), TfListener(self)
        self.create_service(Trigger, "head_pose/set_straight_ahead", self._set_straight_ahead)
        # Housekeeping goes on while simulated time stands still.
        self.create_timer(
            1 / TICKS_A_SECOND, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )
        self._refuse_impossible_transitions()
        self._picture_sender: Node = self
        if self._transport.allows_second_participant:
            self._picture_sender = sender_beside(self)

    def destroy_node(self) -> None:
        if self._picture_sender is not self:
            self._picture_sender.destroy_node()
            self._picture_sender.context.shutdown()
        super().destroy_node()

    @property
    def finished(self) -> bool:
        return self._shut_down or bool(self._feed and self._feed.ended)

    def start(self) -> bool:
        """Configures and activates, unless a lifecycle manager is to. Logs any failure."""
        if not self._declared.node.autostart:
            return True
        transitions = self.trigger_configure, self.trigger_activate
        return all(transition() == TransitionCallbackReturn.SUCCESS for transition in transitions)

    def on_configure(self, state: Any) -> TransitionCallbackReturn:
        def configure() -> None:
            self._free_the_models()
            self.pipeline = Pipeline(
                self,
                self._declared,
                diagnostics=self._diagnostics,
                tf=self._tf,
                picture_sender=self._picture_sender,
            )

        return self._attempt(configure)

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        def activate() -> None:
            assert self.pipeline
            settings, inputs = self._declared.node, self.pipeline.inputs
            if settings.source:
                self._feed = SourceFeed(self, settings, inputs, self._diagnostics)
            else:
                self._feed = TopicFeed(self, settings.image, inputs, self._transport.cure)
            self._follow_parameters()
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
        self._has_garbage = True
        return TransitionCallbackReturn.SUCCESS

    def _free_the_models(self) -> None:
        """They are in reference cycles, and the executor holds on to them until its next spin."""
        if self._has_garbage:
            self._has_garbage = False
            gc.collect()
            return_free_memory()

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
            self.pipeline.configure(changes)
            self._follow_parameters()

    def _follow_parameters(self) -> None:
        if self.pipeline and self._feed:
            # A simulator's camera has no noise, so it may well repeat a picture.
            is_simulated = self.get_parameter("use_sim_time").value
            self.pipeline.follow_parameters(self._feed.may_freeze and not is_simulated)

    def _set_straight_ahead(self, request: Any, response: Any) -> Any:
        head = self.pipeline.primary if self.pipeline else None
        if head is None:
            response.message = "No head is in view. Face straight ahead, and call again."
            return response
        # straight_ahead is in the camera's own frame, however that is turned.
        angles = [round(angle, 2) for angle in user_angles(head.orientation.tolist())]
        (result,) = self.set_parameters([Parameter("straight_ahead", value=angles)])
        response.success = result.successful
        response.message = (
            result.reason or f"To keep it, put this in the parameter file: straight_ahead: {angles}"
        )
        return response

    def _tick(self) -> None:
        self._free_the_models()
        if self._feed:
            self._feed.tick()
        if self.pipeline:
            self.pipeline.tick()
            # use_sim_time changes with no word to us.
            self._follow_parameters()
        outage = self.pipeline.outage if self.pipeline else NO_FRAMES
        has_just_failed = outage and outage != self._reported_outage
        self._reported_outage = outage
        self._ticks_to_report -= 1
        if has_just_failed or not self._ticks_to_report:
            self._ticks_to_report = TICKS_A_SECOND
            self._report(outage)
        if has_just_failed and self._feed:
            self.get_logger().warning(f"{self._feed.name}: {outage}")

    def _report(self, outage: str) -> None:
        facts = self.pipeline.facts() if self.pipeline else {}
        if self.pipeline and self._feed:
            self.pipeline.repeat_state()
        if self.pipeline and isinstance(self._feed, TopicFeed):
            lost, period = self.pipeline.cadence.loss()
            facts |= {"frames lost (%)": f"{100 * lost:.0f}", "DDS": self._transport.description}
            if lost > MOST_LOSS:
                cure = self._transport.cure
                if self._diagnostics.work_seconds > 0.8 * period:
                    cure = "The node cannot keep up: lower the camera's rate, or max_faces"
                self._diagnostics.doubt(
                    f"{lost:.0%} of the camera's frames are lost, by their stamps. {cure}."
                )
        for name, keys in self._declared.unfinished_targets.items():
            self._diagnostics.doubt(
                f"The target {name} is left out until it has {', '.join(keys)}."
            )
        self._diagnostics.publish(self._feed.name if self._feed else "", facts, outage)
