"""Arrow's two file formats: Parquet and Feather."""

import pyarrow as pa
import pyarrow.compute as pc

from plc.datasets.formats.frames import read_frame
from plc.datasets.formats.limits import check_bytes, check_cells
from plc.datasets.formats.raw import RawTable

_BATCH_CELLS = 10_000_000  # read at once, a wide table takes eight times its size
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def read_parquet(data: bytes) -> RawTable:
    import pyarrow.parquet

    about = pyarrow.parquet.read_metadata(pa.BufferReader(data))
    groups = [about.row_group(i) for i in range(about.num_row_groups)]
    check_cells(about.num_rows * about.num_columns)
    check_bytes(sum(group.total_byte_size for group in groups))

    # Parquet keeps a text that recurs only once, so it is measured in that form first.
    types = about.schema.to_arrow_schema()
    text = [field.name for field in types if field.type in _TEXT_TYPES]
    file = pyarrow.parquet.ParquetFile(
        pa.BufferReader(data), read_dictionary=text, page_checksum_verification=True
    )
    batches = file.iter_batches(1 + _BATCH_CELLS // max(len(types), 1), use_threads=False)
    table = pa.Table.from_batches(batches, file.schema_arrow)
    chunks = [chunk for name in text for chunk in table[name].chunks]
    check_bytes(sum(map(_expanded_bytes, chunks)))
    return _from_arrow(table.cast(types) if text else table)


def read_feather(data: bytes) -> RawTable:
    import pyarrow.dataset

    file = pyarrow.dataset.IpcFileFormat().make_fragment(pa.py_buffer(data))
    check_cells(file.count_rows() * len(file.physical_schema))
    return _from_arrow(file.to_table(use_threads=False))


def _expanded_bytes(text: pa.DictionaryArray) -> int:
    return pc.sum(pc.binary_length(text.dictionary).take(text.indices)).as_py() or 0


def _from_arrow(table: pa.Table) -> RawTable:
    # Whole numbers with gaps come as objects, for as floats long identifiers would lose digits.
    return read_frame(table.to_pandas(split_blocks=True, integer_object_nulls=True))
