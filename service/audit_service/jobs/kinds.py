"""The table of job kinds. A new kind is a row here and a function in `audit_workers.computations`."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from audit_service.files.names import MODEL_FILE, ROWS_FILE, SNAPSHOT_FILE
from audit_service.settings import Settings


class Lane(StrEnum):
    """Each has its own queue and its own room on a worker, so that no job waits for one of another sort."""

    AUDITS = "audits"
    TABLES = "tables"
    REFERENCES = "references"
    WEBHOOKS = "webhooks"


class Kind(StrEnum):
    DATASET = "dataset"
    REFERENCE = "reference"
    AUDIT = "audit"
    FOLLOW_UP = "follow_up"
    SCORE = "score"
    STUDY = "study"
    PART = "part"
    DELIVERY = "delivery"


@dataclass(frozen=True)
class Traits:
    lane: Lane
    noun: str
    """What users know it as, and the start of its id. Kinds that share a noun are found and listed together."""
    collection: str | None = None
    """Its place under /v1. A kind without one is internal: it sends no webhook and counts against no limit."""
    files: tuple[str, ...] = ()
    """What it has stored once it has succeeded."""
    attempts: Callable[[Settings], int] = lambda settings: settings.outage_attempts
    """How often it is tried while another system is down."""
    backoff: int = 2
    """How many times longer each wait is than the last."""


KINDS: dict[str, Traits] = {
    Kind.DATASET: Traits(Lane.TABLES, "dataset", "datasets", (SNAPSHOT_FILE,)),
    Kind.REFERENCE: Traits(Lane.REFERENCES, "dataset", "datasets", (SNAPSHOT_FILE,)),
    Kind.AUDIT: Traits(Lane.AUDITS, "audit", "audits", (MODEL_FILE,)),
    Kind.FOLLOW_UP: Traits(Lane.AUDITS, "audit", "audits", (MODEL_FILE,)),
    Kind.SCORE: Traits(Lane.TABLES, "score", "scores", (ROWS_FILE,)),
    Kind.STUDY: Traits(Lane.AUDITS, "study", "studies"),
    Kind.PART: Traits(Lane.AUDITS, "part"),
    Kind.DELIVERY: Traits(Lane.WEBHOOKS, "delivery", attempts=lambda settings: settings.webhook_attempts, backoff=4),
}
PUBLIC_KINDS = [kind for kind, traits in KINDS.items() if traits.collection]


def kinds_like(kind: Kind) -> list[str]:
    return [other for other, traits in KINDS.items() if traits.noun == KINDS[kind].noun]


def kinds_in(lane: Lane) -> list[str]:
    return [kind for kind, traits in KINDS.items() if traits.lane == lane]
