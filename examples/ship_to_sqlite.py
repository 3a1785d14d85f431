"""Ship logs into SQLite so that each line is there exactly once, even after `kill -9`.

python examples/ship_to_sqlite.py 'logs/*.log' logs.db
"""

import asyncio
import sqlite3
import sys
from contextlib import closing

import stream_detect as sd

SCHEMA = """
    CREATE TABLE IF NOT EXISTS lines (
        file_id TEXT, offset INTEGER, path TEXT, text TEXT, PRIMARY KEY (file_id, offset)
    )
"""


async def ship(pattern: str, database: str) -> None:
    with closing(sqlite3.connect(database)) as connection:
        connection.execute(SCHEMA)
        async with sd.follow(pattern, state=f"{database}.state") as stream:
            async for lines in stream.batches(max_lines=1000, max_wait=0.5):
                rows = [(line.file_id, line.offset, line.path, line.text) for line in lines]
                # Lines that come again after a crash have the same key, and are dropped.
                with connection:
                    connection.executemany("INSERT OR IGNORE INTO lines VALUES (?, ?, ?, ?)", rows)


if __name__ == "__main__":
    asyncio.run(ship(*sys.argv[1:]))
