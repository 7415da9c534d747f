"""From statistics to weights."""
