"""Parquet files, which are read from the disk a row group at a time."""

from ngm_core.documents.document import column
from ngm_core.documents.reading import Documents, Reading
from ngm_core.documents.records.rows import table_documents


def read_parquet(data: bytes, reading: Reading) -> Documents:
    """Row groups are shared evenly among the file's parts. `data` is not used."""
    from pyarrow.parquet import ParquetFile

    part, vector_column = reading.part, reading.settings.vector_column
    size, first = part.path.stat().st_size, 1
    with part.path.open("rb") as stream:
        file = ParquetFile(stream)
        for group in range(file.num_row_groups):
            about = file.metadata.row_group(group)
            if part.start <= group * size // file.num_row_groups < part.end:
                reading.check_unpacked(about.total_byte_size)
                table = file.read_row_group(group)
                vectors = column(table.column_names, vector_column) if vector_column else None
                records = table.drop_columns([vectors] if vectors else []).to_pylist()
                for record, vector in zip(records, table[vectors].to_numpy() if vectors else (), strict=False):
                    record[vectors] = vector
                yield from table_documents(list(enumerate(records, first)), reading)
            first += about.num_rows
