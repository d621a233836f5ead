"""Arrow's two file formats: Parquet and Feather."""

import pyarrow as pa

from plc.datasets.formats.frames import read_frame
from plc.datasets.formats.limits import check_bytes, check_cells
from plc.datasets.formats.raw import RawTable


def read_parquet(data: bytes) -> RawTable:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
    about = file.metadata
    check_cells(about.num_rows * about.num_columns)
    check_bytes(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
    return _from_arrow(file.read(use_threads=False))


def read_feather(data: bytes) -> RawTable:
    import pyarrow.dataset

    file = pyarrow.dataset.IpcFileFormat().make_fragment(pa.py_buffer(data))
    check_cells(file.count_rows() * len(file.physical_schema))
    return _from_arrow(file.to_table(use_threads=False))


def _from_arrow(table: pa.Table) -> RawTable:
    # Whole numbers with gaps come as objects, for as floats long identifiers would lose digits.
    return read_frame(table.to_pandas(split_blocks=True, integer_object_nulls=True))
