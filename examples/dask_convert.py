"""Audit a folder of files in unknown encodings and convert it to UTF-8, on a Dask cluster.

    python examples/dask_convert.py SOURCE TARGET [--scheduler ADDRESS] > audit.jsonl

Without --scheduler it starts a cluster on this machine. Remote workers need stream_detect installed
and both folders at the same paths. Only files that convert without a fault are written.
"""

import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from dask.distributed import Client, LocalCluster, as_completed

import stream_detect as sd

FILES_PER_TASK = 64  # a task costs the scheduler about as much as converting a small file


def convert(name: Path, source: Path, target: Path) -> dict:
    record = {"path": str(name), "encoding": None, "confidence": None, "error": None}
    destination = target / name
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        # Dask may run a task twice, so each run writes a draft of its own and renames it.
        with tempfile.TemporaryDirectory(dir=destination.parent) as drafts:
            draft = Path(drafts, "draft")
            with open(source / name, "rb") as file, open(draft, "wb") as output:
                texts = sd.iter_decode(iter(partial(file.read, 1 << 16), b""), errors="strict")
                output.writelines(text.encode() for text in texts)
            draft.replace(destination)
    except (OSError, sd.StreamDetectError) as error:
        return record | {"error": str(error)}
    return record | {"encoding": texts.result.encoding, "confidence": texts.result.confidence}


def convert_all(names: list[Path], source: Path, target: Path) -> list[dict]:
    return [convert(name, source, target) for name in names]


def audit(client: Client, source: Path, target: Path) -> int:
    """Print a JSON line for each file, and return how many failed."""
    names = sorted(path.relative_to(source) for path in source.rglob("*") if path.is_file())
    batches = [names[at : at + FILES_PER_TASK] for at in range(0, len(names), FILES_PER_TASK)]
    futures = client.map(convert_all, batches, source=source, target=target, pure=False)
    failures = 0
    for future in as_completed(futures):
        for record in future.result():
            failures += record["error"] is not None
            print(json.dumps(record))
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description="Audit a folder and convert it to UTF-8.")
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--scheduler", help="a running scheduler's address")
    arguments = parser.parse_args()
    source, target = arguments.source.resolve(), arguments.target.resolve()
    if not source.is_dir():
        parser.error(f"{source} is not a folder")
    if target.is_relative_to(source) or source.is_relative_to(target):
        parser.error("neither folder may contain the other")

    if arguments.scheduler:
        with Client(arguments.scheduler) as client:
            failures = audit(client, source, target)
    else:
        # Decoding holds the GIL, so workers are processes of one thread each.
        cluster = LocalCluster(host="127.0.0.1", threads_per_worker=1, dashboard_address=None)
        with cluster, Client(cluster) as client:
            failures = audit(client, source, target)
    if failures:
        sys.exit(f"files not converted: {failures}")


if __name__ == "__main__":
    main()
