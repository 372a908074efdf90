"""PySpark in local mode: DataFrames, so that no row passes through Python, except in `revenue`."""

import csv
import json
import operator
import os

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sf

from benchmarks.jobs.revenue import mapper
from benchmarks.peers import AVERAGED, main, write_pairs

LOOPBACK = "127.0.0.1"


def session() -> SparkSession:
    os.environ["SPARK_LOCAL_IP"] = os.environ["SPARK_LOCAL_HOSTNAME"] = LOOPBACK
    settings = {
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.sql.shuffle.partitions": os.cpu_count(),  # the default, 200, suits a cluster
    }
    return SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()


def save(pairs: DataFrame, output: str) -> None:
    pairs.select(sf.concat_ws("\t", *pairs.columns)).write.mode("overwrite").text(output)


def words(source: str, output: str) -> None:
    lines = session().read.text(source)
    found = lines.select(sf.explode(sf.split(sf.ltrim("value"), " ")).alias("word"))
    save(found.where("word != ''").groupBy("word").count(), output)


def means(source: str, output: str) -> None:
    schema = ", ".join(f"{column} DOUBLE" for column in AVERAGED)
    rows = session().read.csv(source, schema, sep=" ", header=True)
    averages = rows.select(*(sf.avg(column).alias(column) for column in AVERAGED))
    save(averages.unpivot([], AVERAGED, "name", "mean"), output)


def index(source: str, output: str) -> None:
    documents = session().read.csv(source, "id STRING, text STRING", sep="\t", quote="")
    found = documents.select("id", sf.explode(sf.split(sf.lower("text"), " ")).alias("word"))
    ids = sf.array_join(sf.sort_array(sf.collect_set("id")), ",").alias("ids")
    save(found.where("word != ''").groupBy("word").agg(ids), output)


def revenue(source: str, output: str) -> None:
    """The job's own function, on an RDD."""
    lines = session().sparkContext.textFile(source)
    if source.endswith(".csv"):
        with open(source, encoding="utf-8") as file:
            header = file.readline().rstrip()
        body = lines.filter(header.__ne__)
        rows = body.mapPartitions(lambda part: csv.DictReader(part, header.split(",")))
    else:
        rows = lines.map(json.loads)
    write_pairs(rows.flatMap(mapper).reduceByKey(operator.add, os.cpu_count()).collect(), output)


if __name__ == "__main__":
    main(words, means, index, revenue)
