from datetime import datetime

from pydantic import Field

from decision_audit.schema.base import Input, Output

DAY = 24 * 3_600


class NewLink(Input):
    expires_in_seconds: int = Field(default=DAY, ge=1, le=30 * DAY)


class Link(Output):
    url: str
    expires_at: datetime
