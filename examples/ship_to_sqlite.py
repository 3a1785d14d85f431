"""Ship logs into SQLite so that each line is there exactly once, even after `kill -9`.

python examples/ship_to_sqlite.py 'logs/*.log' logs.db [REGEX]

REGEX matches the start of each event's first line, in logs that have stack traces.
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
DELETE = "DELETE FROM lines WHERE file_id = ? AND offset >= ? AND offset < ?"
INSERT = "INSERT INTO lines VALUES (?, ?, ?, ?)"


async def ship(pattern: str, database: str, multiline: str | None = None) -> None:
    with closing(sqlite3.connect(database)) as connection:
        connection.execute(SCHEMA)
        async with sd.follow(pattern, state=f"{database}.state", multiline=multiline) as stream:
            async for lines in stream.batches(max_lines=1000, max_wait=0.5):
                places = [(line.file_id, line.offset, line.end) for line in lines]
                rows = [(line.file_id, line.offset, line.path, line.text) for line in lines]
                # What comes again after a crash replaces the rows that lie within its bytes.
                with connection:
                    connection.executemany(DELETE, places)
                    connection.executemany(INSERT, rows)


if __name__ == "__main__":
    asyncio.run(ship(*sys.argv[1:]))
