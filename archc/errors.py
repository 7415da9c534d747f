"""Every error that archc raises on purpose. Errors about a string are in `archc.language.errors`."""


class ArchcError(Exception):
    """The root: its message is complete, and meant for the user."""


class DataError(ArchcError, ValueError):
    """Images, labels or data files that cannot be used."""


class ModelFileError(ArchcError, ValueError):
    """A file that is not a whole model in a format that this version reads."""


class SettingsError(ArchcError, ValueError):
    """An option whose value cannot be used."""


class BudgetError(ArchcError):
    """A network that needs more memory than it may take."""

    needed = 0  # bytes, where that is known


class WeightsError(ArchcError):
    """A pretrained network's weights cannot be had."""
