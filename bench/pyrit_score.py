"""Run by the benchmark: PyRIT's CPU time a text, for each case in a JSON file."""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from pyrit import score
from pyrit.memory import CentralMemory, SQLiteMemory
from pyrit.models import MessagePiece

Scoring = Callable[[str], Awaitable[list[Any]]]
LEAST_SECONDS = 0.3


def build(name: str, parameters: dict[str, Any]) -> Any:
    if name == "PackageHallucinationScorer":
        known, ecosystem = set(parameters["known_packages"]), score.PackageEcosystem(parameters["ecosystem"])
        return score.PackageHallucinationScorer(known_packages=known, ecosystem=ecosystem)
    return getattr(score, name)(**parameters)


async def measure(scoring: Scoring, texts: list[str]) -> dict[str, float]:
    """Score all the texts, again if that was quick. Hits are those of one pass."""
    await scoring(texts[0])
    started, passes, hits = time.process_time(), 0, 0
    while time.process_time() - started < LEAST_SECONDS:
        passes, hits = passes + 1, 0
        for text in texts:
            hits += any(float(s.get_value()) >= 0.5 for s in await scoring(text))
    return {"seconds": (time.process_time() - started) / passes / len(texts), "hits": hits}


async def measure_case(case: dict[str, Any]) -> dict[str, dict[str, float]]:
    scorers = [build(name, case["parameters"] or {}) for name in case["classes"]]
    pieces = {text: MessagePiece(role="assistant", original_value=text) for text in case["texts"]}

    async def public(text: str) -> list[Any]:
        return [s for scorer in scorers for s in await scorer.score_message_async(message=pieces[text].to_message())]

    async def core(text: str) -> list[Any]:
        return [s for scorer in scorers for s in await scorer._score_piece_async(pieces[text])]

    return {"public": await measure(public, case["texts"]), "core": await measure(core, case["texts"])}


async def main(cases: Path, results: Path) -> None:
    CentralMemory.set_memory_instance(SQLiteMemory(db_path=":memory:"))
    results.write_text(json.dumps([await measure_case(case) for case in json.loads(cases.read_bytes())]))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), Path(sys.argv[2])))
