"""Runs a plan's steps on images, and sums what tasks make of the maps."""
