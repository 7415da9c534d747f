"""DICOM, through pydicom. Of several frames, the first is read."""

from types import ModuleType
from typing import Any, BinaryIO

import numpy as np

from archc.data.files.formats import arrays
from archc.data.files.header import Header
from archc.data.preprocessing import WHITE_8
from archc.support.extras import require

_SCANNERS = ("CT", "MR", "NM", "PT")  # whose values are quantities, in however many bits


def header(file: BinaryIO) -> Header:
    record = _pydicom().dcmread(file, stop_before_pixels=True, force=True)
    if "Rows" not in record:
        raise ValueError("it is a DICOM file that holds no picture, or is damaged")
    bits, has_palette = _bits(record), record.PhotometricInterpretation == "PALETTE COLOR"
    colour, scale = has_palette or record.SamplesPerPixel == 3, _scale(record)
    rescaled = _slope_and_intercept(scale) != (1, 0) or "ModalityLUTSequence" in scale
    plain = record.get("PixelRepresentation") == 0 and bits <= 16
    measured = not colour and (rescaled or not plain or (record.get("Modality") in _SCANNERS and bits > 8))
    white = WHITE_8 if bits <= 8 or has_palette else 2**bits - 1 if bits < 16 else None
    found = Header("DICOM", record.Rows, record.Columns, colour, None if measured else white, measured=measured)
    return found._replace(patient=str(record.get("PatientID") or "").strip())


def pixels(file: BinaryIO, header: Header) -> np.ndarray:
    pydicom = _pydicom()
    record = pydicom.dcmread(file, force=True)
    if "TransferSyntaxUID" not in record.file_meta:  # old files have no preamble, and the standard's default
        record.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
    stored = pydicom.pixels.pixel_array(record, index=0)
    if record.PhotometricInterpretation == "PALETTE COLOR":
        colours = pydicom.pixels.apply_color_lut(stored, record)[..., :3]
        return (colours >> 8 * (colours.itemsize - 1)).astype(np.uint8)
    if record.PhotometricInterpretation == "MONOCHROME1":  # the stored range is turned over, so that it stays the same
        ends = {"u": 2 ** _bits(record) - 1, "i": -1, "f": 0}[stored.dtype.kind]
        stored = ends - stored
    if not header.measured:
        return stored.astype(np.uint16 if header.deep else np.uint8, copy=False)
    scale = _scale(record)
    if "ModalityLUTSequence" in scale:
        return arrays.as_measurements(pydicom.pixels.apply_modality_lut(stored, scale))
    slope, intercept = _slope_and_intercept(scale)
    return arrays.as_measurements(stored.astype(np.float32) * slope + intercept)


def _pydicom() -> ModuleType:
    return require("pydicom", extra="dicom", purpose="reading DICOM")


def _bits(record: Any) -> int:
    return record.get("BitsStored") or record.BitsAllocated


def _scale(record: Any) -> Any:
    """The part that holds the slope and the intercept. Enhanced files keep them with their frames."""
    for name in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        if (groups := record.get(name)) and (scales := groups[0].get("PixelValueTransformationSequence")):
            return scales[0]
    return record


def _slope_and_intercept(scale: Any) -> tuple[float, float]:
    return float(scale.get("RescaleSlope") or 1), float(scale.get("RescaleIntercept") or 0)
