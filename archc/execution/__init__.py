"""Running a plan: maps are computed tile by tile, and statistics are summed over them."""
