"""All that training takes from the runtime beyond its public names. No other file may take more.

It is what both sides must agree on (crops, classes, the model format), what runs a finished
model, and the readers and writers of files.
"""

from headpose_ros.attention.classes import BACK_DEGREES, BORDERS, CLASSES, STEEP
from headpose_ros.detection.detector import Detector, make_detector
from headpose_ros.detection.framing import BOX_SPANS, BOX_WIDTH_SPANS, Framing
from headpose_ros.detection.pose import ErrorFit, PoseEstimator
from headpose_ros.detection.search import LEAST_NEW_FACING, SETTLED, Proposal, Search, SearchFit
from headpose_ros.detection.sides import KEEP_LOGIT
from headpose_ros.detection.sighting import Sighting, distinct, face_box
from headpose_ros.geometry.rotations import FRONTAL, IDENTITY
from headpose_ros.imaging.frame import as_frame
from headpose_ros.imaging.view import Scene, aim, aim_at_box
from headpose_ros.inference.check import Deviation, check
from headpose_ros.inference.migration import DETECTOR_ONLY_SEARCH, TRACKING_SEARCH
from headpose_ros.inference.model import (
    FORMAT_VERSION,
    INFO_KEY,
    INT8_KEY,
    REFERENCE_KEY,
    encode_reference,
)
from headpose_ros.inference.onnxruntime import CpuNetwork
from headpose_ros.inference.outputs import DETECTOR, EYES, OWN_CLASSES, pose_outputs
from headpose_ros.inference.tensorrt.engines import build_engines
from headpose_ros.settings.declarations import Declaration, check_names
from headpose_ros.sources.folders import files_under, find_recordings
from headpose_ros.sources.photos import PHOTO_SUFFIXES, read_photo
from headpose_ros.support.allocator import keep_large_buffers
from headpose_ros.support.files import atomic_path, check_output
from headpose_ros.support.reporting import ReportingGroup, show_log
from headpose_ros.support.spreadsheets import FORMULA_STARTS

__all__ = [
    "BACK_DEGREES",
    "BORDERS",
    "BOX_SPANS",
    "BOX_WIDTH_SPANS",
    "CLASSES",
    "DETECTOR",
    "DETECTOR_ONLY_SEARCH",
    "EYES",
    "FORMAT_VERSION",
    "FORMULA_STARTS",
    "FRONTAL",
    "IDENTITY",
    "INFO_KEY",
    "INT8_KEY",
    "KEEP_LOGIT",
    "LEAST_NEW_FACING",
    "OWN_CLASSES",
    "PHOTO_SUFFIXES",
    "REFERENCE_KEY",
    "SETTLED",
    "STEEP",
    "TRACKING_SEARCH",
    "CpuNetwork",
    "Declaration",
    "Detector",
    "Deviation",
    "ErrorFit",
    "Framing",
    "PoseEstimator",
    "Proposal",
    "ReportingGroup",
    "Scene",
    "Search",
    "SearchFit",
    "Sighting",
    "aim",
    "aim_at_box",
    "as_frame",
    "atomic_path",
    "build_engines",
    "check",
    "check_names",
    "check_output",
    "distinct",
    "encode_reference",
    "face_box",
    "files_under",
    "find_recordings",
    "keep_large_buffers",
    "make_detector",
    "pose_outputs",
    "read_photo",
    "show_log",
]
