"""What there is to learn about images."""

from archc.errors import SettingsError

TASKS = ("classes", "number", "labels", "anomaly")
GOOD, DEFECT = "good", "defect"  # the labels of the anomaly task; a defect's own name takes the place of the second
VALUE = "value"  # what a single number is called, if it has no name
REASONS = {  # for a task that was not named
    "number": "task: number, since the targets have fractions",
    "labels": "task: labels, since images have several",
}


def check_task(task: str | None) -> None:
    if task not in (None, *TASKS):
        raise SettingsError(f"the task is one of {', '.join(TASKS)}, not {task!r}")
