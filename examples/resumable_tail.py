"""Follow a log, stop, and go on from a saved position although the log was rotated meanwhile."""

import asyncio
import json
import tempfile
from pathlib import Path

import stream_detect as sd


async def follow(log: Path, state: Path, *, until: str) -> None:
    position = json.loads(state.read_text()) if state.exists() else None
    async with sd.tail(log, position=position) as lines:
        async for line in lines:
            print(line)
            save(state, lines.position)
            if line == until:
                break


def save(state: Path, position: object) -> None:
    """By renaming, so that a crash cannot leave half a position."""
    draft = state.with_suffix(".new")
    draft.write_text(json.dumps(position))
    draft.replace(state)


async def main(folder: Path) -> None:
    log, state = folder / "app.log", folder / "position.json"
    log.write_bytes(
        "Сервер запущен и ждёт запросов\npause\nПолучен первый запрос\n".encode("cp1251")
    )
    await follow(log, state, until="pause")

    log.rename(folder / "app.log.1")
    log.write_bytes("新しいログファイルを開きました\nend\n".encode("cp932"))
    await follow(log, state, until="end")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
