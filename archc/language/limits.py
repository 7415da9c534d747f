"""Bounds on what a string may ask for, so that no input costs much to refuse."""

MAX_LENGTH = 10_000  # characters as typed; room for the canonical form of any architecture within the other limits
MAX_NESTING = 16  # brackets inside brackets
MAX_LAYERS = 200  # in all branches and taps, with repetitions written out
MAX_NUMBER = 1_000_000
MAX_CANDIDATES = 1_000  # in one sweep, duplicates included
MAX_DOCUMENT_LENGTH = 1_000_000  # characters in a sweep file or a JSON document
MAX_COPIES = 8  # of each training image under Shift, which has so many directions
MAX_SIZE = 2048  # of a side that Size makes
MAX_NET_SIDE = 1024  # of a pretrained network's input
