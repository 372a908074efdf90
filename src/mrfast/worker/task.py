"""One attempt, from its message to its outcome."""

from collections.abc import Callable
from contextlib import ExitStack

from mrfast._native.sink import TaskContext
from mrfast.model.stage import Stage
from mrfast.model.tasks import Attempt, Failed, JobSpec, Succeeded, TaskOutput
from mrfast.worker.failure import explain
from mrfast.worker.outputs import FinalOutput, ShuffleOutput
from mrfast.worker.pipeline import Pipeline
from mrfast.worker.workspace import Workspace


def run_attempt(
    spec: JobSpec,
    load_stage: Callable[[], Stage],
    attempt: Attempt,
    report: Callable[[float], None],
) -> Succeeded | Failed:
    try:
        return Succeeded(attempt.id, _run(spec, load_stage(), attempt, report))
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return Failed(attempt.id, explain(error))


def _run(
    spec: JobSpec, stage: Stage, attempt: Attempt, report: Callable[[float], None]
) -> TaskOutput:
    workspace = Workspace(spec, attempt.id)
    with ExitStack() as files, TaskContext() as context:
        output = (
            ShuffleOutput(stage.shuffle, attempt, workspace)
            if stage.shuffle
            else FinalOutput(spec, attempt, workspace, files)
        )
        pipeline = Pipeline(stage, output.sink, workspace, context, report)
        pipeline.run(attempt.work)
        return output.finish()._replace(counters=context.counters, flows=tuple(pipeline.flows))
