"""Write chats.parquet from chats.jsonl with pyarrow, in row groups of two."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

here = Path(__file__).parent
rows = [json.loads(line) for line in (here / "chats.jsonl").read_text(encoding="utf-8").splitlines()]
# pa.array infers a column from every row; Table.from_pylist would look at the first row alone.
table = pa.Table.from_struct_array(pa.array(rows))
pq.write_table(table, here / "chats.parquet", row_group_size=2, store_schema=False, write_statistics=False)
