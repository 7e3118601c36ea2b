"""Submits a command to a Ray cluster as a job, and follows it."""

import json
import shlex
import sys
import time
from collections.abc import Sequence

from ngm_core import NgmError, Settings
from ngm_core.execution.paths import location

# A job's environment shows in the dashboard, so keys stay out of it: the cluster's nodes have their own.
_SECRETS = {"api_key": True, "keys": True, "llm": {"api_key"}}


def submit(address: str, command: Sequence[object], index: str, settings: Settings, as_json: bool) -> int:
    """Returns the job's exit status. Ctrl-C stops following, and leaves the job running."""
    from ray.job_submission import JobSubmissionClient

    arguments = ["ngm", *command, "--index", location(index), *(["--json"] if as_json else [])]
    variables = {"NGM_CONFIG": settings.model_dump_json(exclude=_SECRETS, exclude_unset=True)}  # type: ignore[arg-type]
    try:
        client = JobSubmissionClient(address if "://" in address else f"http://{address}")
        job = client.submit_job(entrypoint=shlex.join(map(str, arguments)), runtime_env={"env_vars": variables})
        print(f"Submitted {job}. It runs on if this is interrupted; `ray job stop` ends it.", file=sys.stderr)
        shown, ended = 0, False
        while not ended:
            time.sleep(1)
            ended = (about := client.get_job_info(job)).status.is_terminal()
            lines = client.get_job_logs(job).split("\n")[:-1]
            for line in lines[shown:]:
                print(line, file=sys.stdout if _is_result(line) or not as_json else sys.stderr, flush=True)
            shown = len(lines)
    except (OSError, RuntimeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise NgmError(
            f"Cannot reach Ray's job server at {address}: {cause} Check --address and Ray's token."
        ) from None
    return 0 if about.status == "SUCCEEDED" else max(about.driver_exit_code or 1, 1)


def _is_result(line: str) -> bool:
    """A job's log has both of its output streams."""
    try:
        return "snapshot" in json.loads(line)
    except ValueError, TypeError:
        return False
