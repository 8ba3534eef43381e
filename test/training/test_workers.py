import numpy as np

from training.checkpoint import Checkpoint
from training.packs.pack import Pack
from training.packs.workers import each_photo


def test_workers_give_the_same_results_in_the_same_order(faces, scenes):
    def work(pack, image, labels):
        return pack.path.name, int(image.sum()), labels.words("file").tolist()

    packs = [Pack(faces), Pack(scenes)]
    alone, shared = (list(each_photo(packs, "train", work, workers=n)) for n in (1, 3))
    assert alone == shared and len(alone) == 25


def test_workers_cut_the_detectors_views(training, scenes, tmp_path):
    options = "--steps", 3, "--set", "recipe.batch_size=8"
    for workers in (1, 2):
        out = tmp_path / str(workers)
        training(
            "train",
            "--preset",
            "detector",
            "--data",
            scenes,
            "--out",
            out,
            "--workers",
            workers,
            *options,
        )
    alone, shared = (Checkpoint.load(tmp_path / name).progress.curves[-1] for name in "12")
    assert np.isclose(alone["box"], shared["box"], rtol=0.2)
