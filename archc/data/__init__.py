"""Images and labels: from named data sets, arrays, folders and CSV files. Importing this needs only NumPy."""

from archc.data.arrays import as_labels as as_labels
from archc.data.arrays import encode_labels as encode_labels
from archc.data.dataset import Dataset as Dataset
from archc.data.dataset import Description as Description
from archc.data.dataset import Split as Split
from archc.data.dataset import Unreadable as Unreadable
from archc.data.files.readers import read_images as read_images
from archc.data.images import Images as Images
from archc.data.images import subset as subset
from archc.data.inventory import Inventory as Inventory
from archc.data.layout import LAYOUT_OPTIONS as LAYOUT_OPTIONS
from archc.data.layout import Layout as Layout
from archc.data.named import NAMED_SETS as NAMED_SETS
from archc.data.preprocessing import RESIZE_MODES as RESIZE_MODES
from archc.data.preprocessing import Preprocessing as Preprocessing
from archc.data.sources import Source as Source
from archc.data.sources import describe as describe
from archc.data.sources import find as find
from archc.data.sources import load as load
from archc.data.sources import survey as survey
from archc.data.splits import folds as folds
from archc.data.splits import holdout as holdout
from archc.data.splits import merged_groups as merged_groups
from archc.data.splits import stratified_sample as stratified_sample
from archc.data.zarr_arrays import as_images as as_images
