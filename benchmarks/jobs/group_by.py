"""Each store's revenue, a batch at a time."""

import pyarrow as pa
import pyarrow.compute as pc

import mrfast


@mrfast.batch
def mapper(batch):
    sales = pa.table({"store": batch["store"], "sale": pc.multiply(batch["units"], batch["price"])})
    return sales.group_by("store", use_threads=False).aggregate([("sale", "sum")])


reducer = sum
