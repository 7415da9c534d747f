"""Each task's part of the report: its `title`, and its `findings` as sections."""
