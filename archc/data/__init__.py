"""Images and labels: from named data sets, arrays, folders and CSV files. Importing this needs only NumPy."""

from archc.data.arrays import as_labels, encode_labels
from archc.data.dataset import Dataset, Description, Split, Unreadable
from archc.data.files.readers import read_images
from archc.data.images import Images, subset
from archc.data.named import NAMED_SETS
from archc.data.preprocessing import RESIZE_MODES, Preprocessing
from archc.data.sources import describe, load
from archc.data.splits import folds, holdout, merged_groups, stratified_sample
from archc.data.zarr_arrays import as_images

__all__ = [
    "NAMED_SETS",
    "RESIZE_MODES",
    "Dataset",
    "Description",
    "Images",
    "Preprocessing",
    "Split",
    "Unreadable",
    "as_images",
    "as_labels",
    "describe",
    "encode_labels",
    "folds",
    "holdout",
    "load",
    "merged_groups",
    "read_images",
    "stratified_sample",
    "subset",
]
