"""From statistics to weights. No solver starts a pass over the images."""
