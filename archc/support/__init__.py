"""What every other folder may use: the machine, settings, threads, files, units and progress."""
