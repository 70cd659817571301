"""Lists the ranks and functions that take longest over their median, from `tilescope export --format parquet`."""

import argparse
import json
from pathlib import Path

import duckdb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", help="the folder that was exported to")
    parser.add_argument("--top", type=int, default=20, help="the most rows to print, each as a line of JSON")
    options = parser.parse_args()

    database = duckdb.connect()
    database.read_parquet(f"{options.tree}/slices/*/*/*.parquet", hive_partitioning=True).create_view("slices")
    rows = database.sql(Path(__file__).with_name("stragglers.sql").read_text()).limit(options.top)
    for row in rows.fetchall():
        print(json.dumps({name: row[at] for at, name in enumerate(rows.columns)}))


if __name__ == "__main__":
    main()
