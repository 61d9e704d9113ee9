"""Exceptions, and their form on the wire."""

import traceback
from pathlib import Path


class QuintainError(Exception):
    """Quintain could not do what was asked. No verdict comes of it."""


class LimitReached(QuintainError):
    """Raised by an agent that ran out of steps, tokens or money. The trial is undetermined."""


class ContentFiltered(QuintainError):
    """Raised by an agent whose provider's content filter stopped the turn."""


class Unavailable(QuintainError):
    """Raised by an agent whose further trials would fail too. The scan stops."""


KINDS = {"limit": LimitReached, "filtered": ContentFiltered, "unavailable": Unavailable}


def to_wire(error: BaseException) -> dict[str, str]:
    message = str(error)
    if not isinstance(error, QuintainError):
        message = "".join(traceback.format_exception_only(error)).strip()
        frames = [f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).parent != _PACKAGE]
        if frames:
            message = f"{message[:400]} ({Path(frames[-1].filename).name}:{frames[-1].lineno})"
    kind = next((name for name, cls in KINDS.items() if isinstance(error, cls)), "")
    return {"message": message[:4000] or type(error).__name__, "kind": kind}


def from_wire(error: dict[str, str]) -> QuintainError:
    return KINDS.get(error.get("kind", ""), QuintainError)(error["message"])


_PACKAGE = Path(__file__).parent
