"""What the API tells a worker of a follow-up."""

from pydantic import BaseModel

from decision_audit.schema.follow_up import FollowUpRequest
from decision_audit.schema.request import AuditRequest


class Plan(BaseModel):
    """What a follow-up's row keeps as its request. The data sets are among its inputs."""

    first: AuditRequest | None  # None where a deployment has outlived its audit
    campaigns: list[FollowUpRequest]  # the one that is followed up, then earlier and earlier ones
    lost: list[str]


def role(name: str, age: int) -> str:
    """A campaign's inputs are `dataset`, `table`, and `score` or `deployment`, numbered unless it is the latest."""
    return f"{name} {age}" if age else name
