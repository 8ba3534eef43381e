"""Packs that a larger model makes out of a pack of scenes."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from training.angles import angles_from_turns
from training.evaluation.detection import overlaps
from training.packs.labels import ANGLES, BOX, PEOPLE_GROUPS
from training.packs.pack import Pack, Photo
from training.readers.common import face_photo, scene_rows
from training.runtime import BACK_DEGREES, Detector, as_frame
from training.teachers.opnet import OpNet
from training.teachers.wholebody import Wholebody

SMALLEST_FACE = 36
# In degrees: the teacher's own doubt, and how far its reading of the mirror image may differ.
MOST_DEVIATION, MOST_DISAGREEMENT = 7.5, 9.0
LEAST_OVERLAP = 0.45
# Unboxed faces are looked for down to this share of a photo's width.
SEARCH_FACE_SIZE = 1 / 48
# An unboxed head is learned from only if the teacher is this sure of it.
SURE_HEAD = 0.6
# What a set's makers said of a face stays with it.
KEPT_COLUMNS = (*PEOPLE_GROUPS, "eyes_open", "eyes_visible")


def posed_faces(scenes: Pack, teacher: OpNet) -> Iterator[Photo]:
    """Each boxed face that the teacher is sure of, with a model-labelled pose."""
    for image, labels in scenes.photos(None, 3):
        mirrored, split = cv2.flip(image, 1), labels.words("split")[0]
        for number, (*corners, ignore) in enumerate(labels.numbers(*BOX, "ignore")):
            box = np.array(corners)
            if ignore == 1 or not box[3] - box[1] >= SMALLEST_FACE:
                continue
            refined = teacher.read(image, box).box
            x0, y0, x1, y1 = refined
            right = image.shape[1] - 1
            first = teacher.read(image, refined)
            second = teacher.read(mirrored, np.array([right - x1, y0, right - x0, y1]))
            pair = Rotation.from_quat([first.quaternion, second.quaternion * (1, -1, -1, 1)])
            deviation = (first.deviation + second.deviation) / 2
            if (
                deviation < MOST_DEVIATION
                and np.degrees((pair[0].inv() * pair[1]).magnitude()) < MOST_DISAGREEMENT
                and overlaps(first.box, box[None])[0] > LEAST_OVERLAP
            ):
                eyes = (first.eyes + second.eyes * (-1, 1, 1) + (right, 0, 0)) / 2
                row: dict = dict(zip(ANGLES, angles_from_turns(pair.mean().as_matrix()).tolist()))
                row |= {"teacher_sigma": deviation, "pose_label": "model", "split": split}
                row |= labels.row(number, among=KEPT_COLUMNS)
                yield face_photo(f"{labels.words('file')[0]}-{number}.jpg", image, box, eyes, row)


def mended_scenes(scenes: Pack, detector: Detector) -> Iterator[Photo]:
    """The same photos and boxes, with `ignore` boxes on the faces that its makers left out.

    Training would otherwise pick exactly those as its hardest examples of "no face".
    """
    for image, labels in scenes.photos(None, 3):
        known = labels.numbers(*BOX, "ignore")
        known = np.nan_to_num(known[~np.isnan(known[:, 0])])
        found = detector.detect(detector.shrunk(as_frame(image), SEARCH_FACE_SIZE), 0, 0.0)
        unboxed = [
            (*box, 1) for box, _ in found if not (overlaps(np.array(box), known[:, :4]) > 0.2).any()
        ]
        rows: list[dict] = [
            dict(zip(BOX, box)) | {"ignore": int(ignore)}
            for *box, ignore in known.tolist() + unboxed
        ]
        name = labels.words("file")[0]
        yield name, scenes.read(name), scene_rows(rows, labels.words("split")[0])


def scenes_with_sides(scenes: Pack, teacher: Wholebody) -> Iterator[Photo]:
    """The same photos and boxes, with a model-labelled `facing`, and boxes on the other heads.

    Sets of faces leave out whoever is turned away, which would teach that they are background.
    """
    for image, labels in scenes.photos(None, 3):
        known = labels.numbers(*BOX, "ignore")
        known = np.nan_to_num(known[~np.isnan(known[:, 0])])
        rows: list[dict] = [
            dict(zip(BOX, box)) | {"ignore": int(ignore)} for *box, ignore in known.tolist()
        ]
        for head in teacher.heads(image):
            facing = {} if np.isnan(head.facing) else {"facing": head.facing}
            overlap = overlaps(head.box, known[:, :4])
            if (overlap > 0.2).any():
                rows[overlap.argmax()] |= facing
            else:
                learned = head.score > SURE_HEAD and head.facing > BACK_DEGREES
                rows.append(
                    dict(zip(BOX, head.box.tolist())) | {"ignore": int(not learned)} | facing
                )
        name = labels.words("file")[0]
        yield name, scenes.read(name), scene_rows(rows, labels.words("split")[0])
