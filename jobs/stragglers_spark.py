"""Lists the ranks and functions that take longest over their median, from `tilescope export --format parquet`."""

import argparse
import json
from pathlib import Path

from pyspark.sql import SparkSession


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", help="the folder that was exported to, on any file system that Spark reads")
    parser.add_argument("--top", type=int, default=20, help="the most rows to print, each as a line of JSON")
    options = parser.parse_args()

    spark = SparkSession.builder.appName("tilescope stragglers").getOrCreate()
    spark.read.parquet(f"{options.tree}/slices").createTempView("slices")
    rows = spark.sql(Path(__file__).with_name("stragglers.sql").read_text()).limit(options.top)
    for row in rows.collect():
        print(json.dumps(row.asDict()))
    spark.stop()


if __name__ == "__main__":
    main()
