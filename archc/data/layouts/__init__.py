"""From a folder, a table or an archive, as people keep them, to a list of files with labels, splits and groups."""
