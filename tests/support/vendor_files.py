"""Small made-up MATLAB, SPC, JCAMP-DX, ENLIGHTEN and StellarNet files."""

import io
import struct

import h5py
import numpy as np
from scipy.io import savemat

from .spectrum_files import AXIS, VALUES


def matlab5(variables, compressed=True):
    file = io.BytesIO()
    savemat(file, variables, do_compression=compressed)
    return file.getvalue()


def matlab73(variables, edit=lambda file: None):
    """As MATLAB writes it: HDF5 after a header of 512 bytes, with arrays transposed and cells in #refs#."""
    data = io.BytesIO()
    with h5py.File(data, "w", userblock_size=512) as file:
        for name, value in variables.items():
            _store(file, name, value)
        edit(file)
    return (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM").ljust(512, b"\0") + data.getvalue()[512:]


def _store(group, name, value):
    if isinstance(value, dict):
        item, matlab_class = group.create_group(name), "struct"
        for field, child in value.items():
            _store(item, field, child)
    elif isinstance(value, str):
        codes = np.frombuffer(value.encode("utf-16-le"), "<u2")
        item, matlab_class = group.create_dataset(name, data=codes[:, None]), "char"
    elif np.asarray(value).dtype == object:
        store = group.file.require_group("#refs#")
        references = [[_store(store, str(len(store)), child).ref] for child in value]
        item, matlab_class = group.create_dataset(name, data=references, dtype=h5py.ref_dtype), "cell"
    else:
        item, matlab_class = group.create_dataset(name, data=np.atleast_2d(value).T, compression="gzip"), "double"
    item.attrs["MATLAB_class"] = np.bytes_(matlab_class)
    return item


def cell(*items):
    array = np.empty(len(items), object)
    array[:] = items
    return array


def spc(rows, *, axis=None, kind="f4", order="<", own_axes=False, types=(3, 0, 0), log=b"", points=None):
    """With no `axis`, it runs evenly from 700 to 706. A lone subfile's own exponent is 0, and is to be ignored."""
    several, exponent = len(rows) > 1, {"f4": -128, "i4": 12, "i2": 12}[kind]
    flags = (kind == "i2") + 4 * several + 64 * own_axes + 128 * (axis is not None)
    axis_bytes = b"" if axis is None else np.array(axis, order + "f4").tobytes()
    body = b"" if own_axes else axis_bytes
    for index, row in enumerate(rows):
        own = exponent + (index if kind != "f4" else 0)
        scale = 1 if kind == "f4" else 2.0 ** (8 * int(kind[1]) - own)
        body += struct.pack(order + "xbHff4xI12x", own * several, index, 2 * index, 2 * index + 2, len(row) * own_axes)
        body += axis_bytes * own_axes + (np.array(row) * scale).astype(order + kind).tobytes()
    points = 0 if own_axes else points or len(rows[0])
    version = b"K" if order == "<" else b"L"
    header = struct.pack(order + "BcxbIddIBBB", flags, version, exponent, points, 700, 706, len(rows), *types)
    header = header.ljust(248, b"\0") + struct.pack(order + "I", 512 + len(body) if log else 0)
    return header.ljust(512, b"\0") + body + (bytes(64) + log if log else b"")


def old_spc(rows):
    data = struct.pack("<BchfffBB", 4 * (len(rows) > 1), b"M", 12, len(rows[0]), 700, 706, 3, 2).ljust(224, b"\0")
    for row in rows:
        data += struct.pack("<xb30x", 12)
        data += b"".join(struct.pack("<hH", *divmod(int(value * 2**20), 2**16)) for value in row)
    return data


def jcamp(table, form="XYDATA= (X++(Y..Y))", title="arm", **labels):
    labels = {"XUNITS": "NANOMETERS", "FIRSTX": 700, "LASTX": 707, "NPOINTS": 8} | labels
    records = "".join(f"##{label}= {value}\n" for label, value in labels.items())
    return f"##TITLE= {title}\n##JCAMP-DX= 4.24 $$ made up\n{records}##{form}\n{table}\n##END=\n"


def enlighten(titles="Pixel,Wavelength,Wavenumber,Processed,Raw,Dark", settings=""):
    columns = {"Pixel": range(4), "Wavelength": AXIS, "Wavenumber": [200, 210, 221, 233], "Processed": VALUES}
    rows = zip(*(columns.get(title, [5, 6, 7, 8]) for title in titles.split(",")), strict=True)
    return (
        "ENLIGHTEN Version,4.1.6\nMeasurement ID,20270104-090000-000001-WP-1\nLabel,arm\nIntegration Time,250\n"
        f"{settings}Pixel Count,4\n\n{titles}\n" + "".join(",".join(f"{v:.3f}" for v in row) + "\n" for row in rows)
    )


def stellarnet(mode="SCOPE"):
    rows = "".join(f" {x:.2f}  {y:.4E}\n" for x, y in zip(AXIS, VALUES, strict=True))
    return f'" File: arm\n" {mode}->  Wave:700.50nm  Pix:1  Val:  12.5  Time:250ms  Avg:1  Sm:0\n{rows}'
