"""Where archc keeps files between runs, and how it tells which version made them."""

import hashlib
import os
from pathlib import Path


def cache_root() -> Path:
    """The user's cache folder for archc, or ARCHC_CACHE_DIR if that is set. It may not exist yet."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("ARCHC_CACHE_DIR") or user_cache_dir("archc", appauthor=False)).expanduser()


def source_digest(package: Path) -> str:
    """Of all the source below a folder, because the code changes more often than its version number."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(package.rglob("*.py")))).hexdigest()
