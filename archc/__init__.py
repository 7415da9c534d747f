"""archc: a compiler for architecture strings."""
