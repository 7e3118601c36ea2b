"""Trains GINE on Ray Train, data-parallel, with checkpoints that outlive a killed worker or a killed job."""

import threading
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import ray
import ray.train
import ray.train.torch

from ngm_core import Index, NgmError
from ngm_core.execution.engine import Progress
from ngm_core.execution.process import take_over_process
from ngm_core.indexing.writing import writing
from ngm_core.records import TrainingReport
from ngm_core.training.gine import flow
from ngm_core.training.gine.trainer import GineTrainer, TrainingJob

from .gpus import usable_gpus
from .indexing import RayEngine
from .runtime import only_errors_from

_RESTARTS = 3


def train(index: Index, workers: int | None = None, progress: Progress | None = None) -> TrainingReport:
    """Call it inside `ray_session` or after your own `ray.init`. By default there is a worker for each GPU or,
    without any, for each CPU up to four."""
    resources, gpus = ray.cluster_resources(), usable_gpus()
    workers = workers or gpus or min(max(int(resources.get("CPU", 1)), 1), 4)
    if workers > (most := min(gpus or 4 * int(resources["CPU"]), index.settings.training.batch_size // 4)):
        raise NgmError(f"There is room for {most} training workers, not {workers}. Lower --workers.")
    cpus = min(1.0, int(100 * resources["CPU"] / workers) / 100)
    scaling = ray.train.ScalingConfig(num_workers=workers, use_gpu=gpus > 0, resources_per_worker={"CPU": cpus})
    with writing(index.path, RayEngine(), progress) as runner:
        return flow.train(index.path, index.settings, runner, partial(_run_workers, scaling, runner.progress))


@only_errors_from("ray.train")
def _run_workers(scaling: ray.train.ScalingConfig, progress: Progress, job: TrainingJob) -> flow.TrainingOutcome:
    resumed_from = _steps_done(job)
    run = ray.train.RunConfig(
        name="gine",  # reusing a run's name and folder resumes it
        storage_path=str(job.folder),
        failure_config=ray.train.FailureConfig(max_failures=_RESTARTS),
        checkpoint_config=ray.train.CheckpointConfig(num_to_keep=2),
    )
    trainer = ray.train.torch.TorchTrainer(partial(_work, job), scaling_config=scaling, run_config=run)
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(0.5):
            progress("Training", _steps_done(job), job.settings.steps)

    threading.Thread(target=watch, daemon=True).start()
    try:
        result = trainer.fit()
    except (ray.train.TrainingFailedError, ray.exceptions.RayError) as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise NgmError(f"Training failed: {cause} Run the same command again to resume it.") from None
    finally:
        finished.set()
    progress("Training", job.settings.steps, job.settings.steps)
    return flow.TrainingOutcome(_folder_of(result.checkpoint, job), resumed_from, scaling.num_workers)


def _work(job: TrainingJob) -> None:
    take_over_process()
    context, checkpoint = ray.train.get_context(), ray.train.get_checkpoint()
    rank, settings = context.get_world_rank(), job.settings
    trainer = GineTrainer(job, _folder_of(checkpoint, job) if checkpoint else None, ray.train.torch.get_device())
    model = ray.train.torch.prepare_model(trainer.model)
    while trainer.step < settings.steps:
        loss = trainer.train_step(model, rank, context.get_world_size())
        if trainer.step % settings.checkpoint_steps == 0 or trainer.step == settings.steps:
            with TemporaryDirectory() as folder:
                trainer.save(Path(folder))
                saved = ray.train.Checkpoint.from_directory(folder) if rank == 0 else None
                ray.train.report({"loss": loss}, saved, checkpoint_dir_name=f"step-{trainer.step}")


def _folder_of(checkpoint: ray.train.Checkpoint, job: TrainingJob) -> Path:
    return job.folder / "gine" / Path(checkpoint.path).name


def _steps_done(job: TrainingJob) -> int:
    return max((int(path.name.removeprefix("step-")) for path in job.folder.glob("gine/step-*")), default=0)
