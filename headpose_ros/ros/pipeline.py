"""One frame's way through the node, and what subscribers are told when no frame comes."""

from __future__ import annotations

import time
from typing import Any

import cv2
from rclpy.node import Node
from std_msgs.msg import Header

from headpose_ros.errors import HeadPoseError
from headpose_ros.events.event import Event
from headpose_ros.events.monitor import AttentionMonitor
from headpose_ros.messages.names import Names
from headpose_ros.messages.result import Result, result_of
from headpose_ros.ros.diagnostics import Diagnostics
from headpose_ros.ros.inputs import Inputs, lens_for
from headpose_ros.ros.lookup import TfListener
from headpose_ros.ros.outputs.pictures import Pictures
from headpose_ros.ros.outputs.publishers import Outputs
from headpose_ros.ros.parameters import Parameters
from headpose_ros.settings.parameters import values_of
from headpose_ros.sources.cadence import Cadence
from headpose_ros.sources.pairing import FROZEN
from headpose_ros.sources.recording import Shot
from headpose_ros.tracking.clock import RESTART_SECONDS
from headpose_ros.tracking.head import Head
from headpose_ros.tracking.tracker import HeadTracker

NO_FRAMES = "No frames are coming that can be used."


class Pipeline:
    """All that exists while the node is configured. `outage` says why nothing is answered."""

    def __init__(
        self,
        node: Node,
        parameters: Parameters,
        diagnostics: Diagnostics,
        tf: TfListener,
        picture_sender: Node,
    ) -> None:
        self._clock, self._parameters = node.get_clock(), parameters
        self._diagnostics, self._tf = diagnostics, tf
        self._names = Names(node.get_namespace())
        settings = parameters.node
        self.lens = lens_for(node, settings)
        self.tracker = HeadTracker(**values_of(parameters.tracker))
        self._monitor = AttentionMonitor(**values_of(parameters.tracker))
        self.inputs = Inputs(
            node,
            settings,
            diagnostics,
            lens=self.lens,
            transforms=tf.tree,
            frame_id=settings.frame_id or self._names.camera_frame,
            deliver=self._process,
        )
        pictures = Pictures(node, picture_sender, diagnostics.problem)
        self._outputs = Outputs(node, settings.ros4hri, pictures)
        self.cadence, self.outage = Cadence(), NO_FRAMES
        self._last: Shot | None = None
        self._heads: list[Head] = []

    @property
    def primary(self) -> Head | None:
        return self._heads[0] if self._heads else None

    def configure(self, changes: dict[str, Any]) -> None:
        self.tracker.configure(**changes)
        self._monitor.configure(**changes)

    def follow_parameters(self, may_freeze: bool) -> None:
        pairing, tf_frames = self.inputs.pairing, self.tracker.settings.tf_frames
        pairing.frozen_seconds = self._parameters.node.frozen_seconds if may_freeze else 0.0
        pairing.tf_frames = tf_frames
        if tf_frames:
            self._tf.listen()

    def _process(self, shot: Shot) -> None:
        began, tracker = time.monotonic(), self.tracker
        if shot.frozen:
            self.cadence.note(shot.stamp, shot.received)
            self._fall_silent(FROZEN)
            return
        if self._last and shot.stamp < self._last.stamp - RESTART_SECONDS:
            self._tf.forget()
            shot = shot._replace(transforms={})
        try:
            heads = shot.tracked_by(tracker)
            self.cadence.note(shot.stamp, shot.received)
            self._last, self.outage = shot, ""
            events = self._monitor.update(shot.stamp, heads, received=shot.received)
            result = self._publish(shot, heads, events, shot.nanoseconds)
            age = self._clock.now().nanoseconds / 1e9 - shot.stamp
            camera = tracker.camera_for(shot.frame, shot.camera)
            self._outputs.publish_pictures(result, shot.frame, camera)
        except (HeadPoseError, cv2.error) as error:
            self._diagnostics.dropped(str(error))
            return
        for doubt in tracker.doubts:
            # The tracker logs a calibration's itself.
            self._diagnostics.doubt(doubt, log=doubt != tracker.lens.doubt)
        self._diagnostics.answered(time.monotonic() - began, age)

    def _publish(
        self, shot: Shot, heads: list[Head], events: list[Event], nanoseconds: int
    ) -> Result:
        header = Header(frame_id=shot.frame_id)
        header.stamp.sec, header.stamp.nanosec = divmod(nanoseconds, 10**9)
        result = result_of(
            self._names,
            header,
            heads,
            self.tracker.settings,
            events=events,
            state=self._monitor.state,
            known_frames=shot.transforms.keys(),
        )
        self._heads = heads
        self._outputs.publish(result, self._parameters.node.publish_tf)
        return result

    def _fall_silent(self, outage: str) -> None:
        """Tells subscribers, once, that nobody is seen any longer, and ends the open events."""
        if self._last and not self.outage:
            # Just after the last frame: in a clock that may stand still, and before the next.
            last = self._last
            result = self._publish(last, [], self._monitor.finish(), last.nanoseconds + 1)
            camera = self.tracker.camera_for(last.frame, last.camera)
            self._outputs.publish_pictures(result, last.frame, camera)
        self.outage = outage

    def repeat_state(self) -> None:
        """With no frames, an alarm that starts late would never learn that there is no camera."""
        if self.outage:
            self._outputs.publish_state(self._monitor.state)

    def tick(self) -> None:
        self.inputs.tick()
        if self.cadence.has_stopped(time.monotonic()):
            self._fall_silent(NO_FRAMES)

    def pause(self) -> None:
        self.inputs.pairing.forget()
        self._fall_silent(NO_FRAMES)
        self.cadence = Cadence()
        self.tracker.reset()

    def facts(self) -> dict[str, str]:
        """For diagnostics."""
        tracker, shot = self.tracker, self._last
        calibration = self.lens.describe((shot.frame.width, shot.frame.height) if shot else None)
        if self.lens.camera is None or tracker.lens.doubt:
            cause = tracker.lens.doubt or calibration
            calibration = f"fov of {tracker.settings.fov:g} degrees: {cause}"
        facts = {
            "backend": f"{tracker.backend.name}: {tracker.backend.reason}",
            "calibration": calibration,
            "distance from": "depth" if shot and shot.depth is not None else "head size",
            "heads": str(len(self._heads)),
        }
        if shot and (missing := set(tracker.settings.tf_frames) - shot.transforms.keys()):
            facts["missing transforms"] = ", ".join(sorted(missing))
        return facts

    def close(self) -> None:
        self.inputs.close()
        self._outputs.close()
        self.tracker.close()
