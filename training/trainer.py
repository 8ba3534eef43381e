"""The one training loop, for every model, on one core or under torchrun."""

from __future__ import annotations

import copy
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn
from tqdm import tqdm

from headpose_ros import HeadPoseError
from training.checkpoint import FILE_NAME, Checkpoint, Progress
from training.curves import write_curves
from training.optimizer import learning_rate, make_optimizers
from training.settings import Settings
from training.tasks import Task, make_model


@dataclass(frozen=True)
class Budget:
    """A run's whole length, resumed parts included. The schedule stretches to fit it."""

    steps: int | None = None
    minutes: float | None = None
    save_seconds: float = 120.0

    def spent(self, progress: Progress) -> float:
        if self.steps is not None:
            return progress.step / self.steps
        assert self.minutes is not None
        return progress.seconds / (60 * self.minutes)


class Trainer:
    def __init__(
        self, settings: Settings, folder: Path, device: torch.device, data_digest: str
    ) -> None:
        self.settings, self.folder, self.device = settings, folder, device
        self.rank = distributed.get_rank() if distributed.is_initialized() else 0
        self.processes = distributed.get_world_size() if distributed.is_initialized() else 1
        torch.manual_seed(settings.recipe.seed)
        self.model = make_model(settings).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.model).eval()
        self.optimizers = make_optimizers(self.model, settings.recipe)
        self.progress = Progress(data_digest=data_digest)

    def start_from(self, checkpoint: Checkpoint) -> None:
        """Takes another run's weights, and nothing else."""
        target = self.model
        if (checkpoint.settings.task, self.settings.task) == ("pose", "classifier"):
            target = self.model.get_submodule("backbone.network")
        weights = checkpoint.groups["model"]
        if self.settings.task == "head":
            # It has no use for a face network's classes.
            weights = {k: v for k, v in weights.items() if not k.startswith("regions.")}
        try:
            target.load_state_dict(weights)
        except RuntimeError:
            raise HeadPoseError(
                f"--init names a network of another shape. Use --preset "
                f"{checkpoint.settings.preset}, with the settings that it was trained with."
            ) from None
        self.average.load_state_dict(self.model.state_dict())

    def resume(self, checkpoint: Checkpoint) -> None:
        if checkpoint.settings != self.settings:
            raise HeadPoseError(
                f"{self.folder} holds a {checkpoint.settings.preset} run with other settings. "
                "Repeat its command to resume it, or choose another --out."
            )
        if checkpoint.progress.data_digest not in ("", self.progress.data_digest):
            raise HeadPoseError(
                f"{self.folder} holds a run on other data, or on other labels. To go on from its "
                f"weights, give `--init {self.folder}` and another --out."
            )
        self.progress = replace(checkpoint.progress, data_digest=self.progress.data_digest)
        self.average.load_state_dict(checkpoint.groups["model"])
        self.model.load_state_dict(checkpoint.groups["live"])
        for number, optimizer in enumerate(self.optimizers):
            parameters = optimizer.param_groups[0]["params"]
            for key, tensor in checkpoint.groups.get(f"optimizer{number}", {}).items():
                index, name = key.split(".")
                parameter = parameters[int(index)]
                # The fused optimiser needs its state laid out in memory as the parameter is.
                like = torch.empty_like(parameter).copy_(tensor) if tensor.ndim else tensor
                optimizer.state[parameter][name] = like.to(self.device)

    def run(self, task: Task, budget: Budget) -> None:
        network = self.model
        if self.processes > 1:
            network = nn.parallel.DistributedDataParallel(self.model)
        progress, totals, steps = self.progress, defaultdict[str, float](float), 0
        saved_at = progress.seconds
        shape = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
        start, quiet = min(budget.spent(progress), 1.0), True if self.rank else None
        with tqdm(total=1.0, initial=start, bar_format=shape, disable=quiet) as bar:
            while (spent := budget.spent(progress)) < 1:
                bar.update(spent - bar.n)
                began = time.monotonic()
                for name, loss in self._step(network, task, spent).items():
                    totals[name] += loss.item()
                steps += 1
                progress.seconds = self._agreed(progress.seconds + time.monotonic() - began)
                if progress.seconds - saved_at > budget.save_seconds or budget.spent(progress) >= 1:
                    if self.rank == 0:
                        self._save(task, {name: total / steps for name, total in totals.items()})
                    totals.clear()
                    saved_at, steps = progress.seconds, 0

    def _agreed(self, seconds: float) -> float:
        """The first process's clock, so that all of them stop at the same step."""
        if self.processes == 1:
            return seconds
        shared = torch.tensor(seconds, dtype=torch.float64, device=self.device)
        distributed.broadcast(shared, 0)
        return shared.item()

    def _step(self, network: nn.Module, task: Task, spent: float) -> dict[str, Tensor]:
        recipe, step = self.settings.recipe, self.progress.step
        # Seeding each step lets a resumed run draw the batches that it would have drawn.
        random = np.random.default_rng([recipe.seed, self.rank, step])
        torch.manual_seed(int(random.integers(2**62)))
        losses = task.losses(network, random)
        torch.stack(list(losses.values())).sum().backward()
        if not nn.utils.clip_grad_norm_(self.model.parameters(), 2.0, foreach=True).isfinite():
            raise HeadPoseError(f"Training diverged at step {step}. Lower recipe.learning_rate.")
        for optimizer in self.optimizers:
            optimizer.param_groups[0]["lr"] = learning_rate(recipe, step, spent)
            optimizer.step()
            optimizer.zero_grad()
        update_average = get_ema_multi_avg_fn(min(recipe.averaging, step / (step + 10)))
        update_average(_floats(self.average), _floats(self.model), step)
        self.progress.step += 1
        self.progress.samples += recipe.batch_size * self.processes
        return losses

    def _save(self, task: Task, losses: dict[str, float]) -> None:
        progress = self.progress
        with torch.no_grad():
            figures = losses | task.validate(self.average)
        row = {"step": progress.step, "samples": progress.samples, "minutes": progress.seconds / 60}
        progress.curves.append({name: round(value, 4) for name, value in (row | figures).items()})
        groups = {"model": self.average.state_dict(), "live": self.model.state_dict()}
        for number, optimizer in enumerate(self.optimizers):
            groups[f"optimizer{number}"] = {
                f"{index}.{name}": tensor
                for index, state in optimizer.state_dict()["state"].items()
                for name, tensor in state.items()
            }
        Checkpoint(self.settings, progress, groups).save(self.folder / FILE_NAME)
        write_curves(self.folder, progress.curves)
        tqdm.write("  ".join(f"{name} {value}" for name, value in progress.curves[-1].items()))


def _floats(model: nn.Module) -> list[Tensor]:
    tensors = [*model.parameters(), *model.buffers()]
    return [tensor.detach() for tensor in tensors if tensor.is_floating_point()]
