"""What there is to learn about images."""

from archc.errors import SettingsError

TASKS = ("classes", "number", "labels", "anomaly")
GOOD, DEFECT = "good", "defect"  # the labels of the anomaly task; a defect's own name takes the place of the second


def check_task(task: str | None) -> None:
    if task not in (None, *TASKS):
        raise SettingsError(f"the task is one of {', '.join(TASKS)}, not {task!r}")
