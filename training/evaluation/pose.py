"""Pose figures, end to end: through `HeadTracker.estimate`, with its own detection."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from headpose_ros import Camera, Head, HeadTracker
from training.angles import angle_errors, angles_from_turns, turns_from_angles
from training.evaluation.hardships import Face
from training.packs.labels import ANGLES, BOX, EYES, QUATERNION, Labels
from training.packs.pack import Pack
from training.runtime import BACK_DEGREES, BORDERS, CLASSES, FRONTAL, STEEP

# Labels are relative to the line of sight, which a very long lens makes the optical axis.
LONG_LENS = 1.0
PROTOCOL_LIMIT = 99.0
THUMBNAIL, SHEET_COLUMNS, SHEET_ROWS = 128, 8, 5
SHEET_SHAPE = SHEET_ROWS * THUMBNAIL, SHEET_COLUMNS * THUMBNAIL, 3


def long_lens(image: np.ndarray) -> Camera:
    return replace(Camera.from_fov(image.shape[1], image.shape[0], LONG_LENS), calibrated=True)


def turn_of(head: Head) -> np.ndarray:
    return (Rotation.from_quat(head.orientation) * Rotation.from_quat(FRONTAL).inv()).as_matrix()


def head_in(box: np.ndarray, heads: list[Head]) -> Head | None:
    """The head whose centre is nearest the box's, if it is inside and of like size."""
    centre, size = (box[:2] + box[2:]) / 2, (box[2:] - box[:2]).max()
    best, nearest = None, 0.5 * size
    for head in heads:
        found = np.array(head.box)
        distance = np.linalg.norm((found[:2] + found[2:]) / 2 - centre)
        if distance < nearest and (found[2:] - found[:2]).max() > 0.5 * size:
            best, nearest = head, distance
    return best


def labelled_faces(pack: Pack, labels: Labels) -> Iterator[Face]:
    """Both of the papers' protocols keep the faces with every angle within 99 degrees.

    A pack of quaternions is meant to have every side, and is kept whole.
    """
    within = (np.abs(labels.numbers(*ANGLES)) <= PROTOCOL_LIMIT).all(axis=1)
    kept = labels.where(within | labels.has(*QUATERNION))
    for image, rows in pack.photos(None, 3, kept):
        turns = turns_from_angles(torch.from_numpy(rows.numbers(*ANGLES))).numpy()
        spans = rows.numbers("span_metres")[:, 0]
        for box, eyes, turn, span in zip(rows.numbers(*BOX), rows.numbers(*EYES), turns, spans):
            whole = np.array([0.0, 0.0, *image.shape[1::-1]])
            yield Face(image, whole if np.isnan(box[0]) else box, eyes, turn, span)


@dataclass
class Results:
    """`truth` is for all faces; the other lists are for those that were `found`."""

    truth: np.ndarray
    found: np.ndarray
    heads: list[Head]
    thumbnails: list[bytes]
    # In metres; NaN where the pack does not say.
    true_positions: np.ndarray

    def __post_init__(self) -> None:
        self.true_angles = angles_from_turns(self.truth)
        if self.heads:
            self.turns = np.array([turn_of(head) for head in self.heads])
            self.errors = angle_errors(angles_from_turns(self.turns), self.true_angles[self.found])
            residues = self.turns @ self.truth[self.found].transpose(0, 2, 1)
            self.residues = Rotation.from_matrix(residues).as_rotvec()
            self.geodesic = np.degrees(np.linalg.norm(self.residues, axis=1))


def run(tracker: HeadTracker, faces: Iterable[Face]) -> Results:
    truth, found, heads, thumbnails, positions = [], [], [], [], []
    for face in faces:
        head = head_in(face.box, tracker.estimate(face.image, long_lens(face.image)))
        truth.append(face.turn)
        found.append(head is not None)
        if head:
            heads.append(head)
            positions.append(_true_position(face))
            thumbnails.append(_thumbnail(face))
    return Results(np.array(truth), np.array(found), heads, thumbnails, np.array(positions))


def _true_position(face: Face) -> np.ndarray:
    camera, (x, y, span) = long_lens(face.image), face.eyes
    return np.array([x - camera.cx, y - camera.cy, camera.fx]) * face.span_metres / span


def _thumbnail(face: Face) -> bytes:
    centre, side = (face.box[:2] + face.box[2:]) / 2, 1.6 * (face.box[2:] - face.box[:2]).max()
    matrix = np.c_[np.eye(2), side / 2 - centre] * (THUMBNAIL / side)
    return cv2.imencode(".jpg", cv2.warpAffine(face.image, matrix, (THUMBNAIL,) * 2))[1].tobytes()


def _class_of(turns: np.ndarray) -> np.ndarray:
    yaw, pitch = np.arctan2(-turns[:, 0, 2], turns[:, 2, 2]), np.arcsin(-turns[:, 1, 2].clip(-1, 1))
    names = np.array(CLASSES)[np.digitize(yaw, BORDERS)]
    names[(names == "front") & (pitch > STEEP)] = "down"
    names[(names == "front") & (pitch < -STEEP)] = "up"
    names[np.abs(yaw) > np.radians(BACK_DEGREES)] = "back"
    return names


def _in_region(errors: np.ndarray, covariances: np.ndarray) -> float:
    """The percentage of errors inside their covariance's 90% region."""
    distances = (errors * np.linalg.solve(covariances, errors[..., None])[..., 0]).sum(axis=1)
    return 100 * (distances < chi2.ppf(0.9, 3)).mean()


def _position_figures(heads: list[Head], truth: np.ndarray) -> dict[str, float]:
    if np.isnan(truth).any():
        return {}
    found = np.array([head.position for head in heads])
    ratios = np.linalg.norm(found, axis=1) / np.linalg.norm(truth, axis=1)
    covariances = np.array([head.covariance[:3, :3] for head in heads])
    return {
        "distance error": 100 * np.abs(ratios - 1).mean(),
        "position in 90%": _in_region(found - truth, covariances),
    }


def figures(results: Results, among: np.ndarray | None = None) -> dict[str, float]:
    """Errors in degrees and shares in percent, for the faces that `among` marks."""
    among = np.ones(len(results.found), bool) if among is None else among
    summary = {"faces": int(among.sum()), "found": 100 * results.found[among].mean()}
    rows = among[results.found]
    if not rows.any():
        return summary
    errors, residues = results.errors[rows], results.residues[rows]
    heads = [head for head, chosen in zip(results.heads, rows) if chosen]
    covariances = np.array([head.covariance[3:, 3:] for head in heads])
    classes = _class_of(results.truth[results.found][rows])
    return summary | {
        **dict(zip(ANGLES, errors.mean(axis=0))),
        "mae": errors.mean(),
        "geodesic": results.geodesic[rows].mean(),
        "in 90%": _in_region(residues, covariances),
        "class": 100 * (classes == [head.attention for head in heads]).mean(),
        "yaw cut": 100 * (classes == _class_of(results.turns[rows])).mean(),
        **_position_figures(heads, results.true_positions[rows]),
    }


def breakdown(results: Results) -> dict[str, dict[str, float]]:
    # The angles fold past a profile, so those heads are left out of the groups by angle.
    angles = np.abs(results.true_angles)
    yaw, pitch, _ = np.where(
        angles.max(axis=1, keepdims=True) < PROTOCOL_LIMIT + 0.01, angles, np.nan
    ).T
    away = _class_of(results.truth) == "back"
    groups = {
        "all": np.ones(len(yaw), bool),
        "face shows": ~away & away.any(),
        "turned away": away,
        "yaw to 30": yaw <= 30,
        "yaw 30 to 60": (yaw > 30) & (yaw <= 60),
        "yaw past 60": yaw > 60,
        "pitch to 15": pitch <= 15,
        "pitch 15 to 30": (pitch > 15) & (pitch <= 30),
        "pitch past 30": pitch > 30,
        # Near profile the data sets' pitch and roll trade off, and say little about the nose.
        "nose 30 up or down": np.abs(results.truth[:, 1, 2]) > 0.5,
        "nose 30 down, from the front": (results.truth[:, 1, 2] < -0.5) & (yaw >= 0),
    }
    return {name: figures(results, among) for name, among in groups.items() if among.any()}


def worst_cases(results: Results) -> np.ndarray:
    """The label's nose direction in green, the estimate's in red, and the geodesic error."""
    sheet = np.zeros(SHEET_SHAPE, np.uint8)
    truth, middle = results.truth[results.found], (THUMBNAIL // 2,) * 2
    for place, index in enumerate(np.argsort(-results.geodesic)[: SHEET_ROWS * SHEET_COLUMNS]):
        cell = cv2.imdecode(np.frombuffer(results.thumbnails[index], np.uint8), cv2.IMREAD_COLOR)
        assert cell is not None
        for turn, colour in ((truth[index], (0, 220, 0)), (results.turns[index], (0, 0, 255))):
            tip = (middle - turn[:2, 2] * 0.45 * THUMBNAIL).round().astype(int).tolist()
            cv2.arrowedLine(cell, middle, tip, colour, 2, cv2.LINE_AA)
        text = f"{results.geodesic[index]:.0f}"
        cv2.putText(cell, text, (3, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 255, 255), 2)
        top, left = place // SHEET_COLUMNS * THUMBNAIL, place % SHEET_COLUMNS * THUMBNAIL
        sheet[top : top + THUMBNAIL, left : left + THUMBNAIL] = cell
    return sheet
