"""Where archc keeps files between runs."""

import os
from pathlib import Path


def cache_root() -> Path:
    """The user's cache folder for archc, or ARCHC_CACHE_DIR if that is set. It may not exist yet."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("ARCHC_CACHE_DIR") or user_cache_dir("archc", appauthor=False)).expanduser()
