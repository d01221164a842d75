from sqlalchemy import JSON
from sqlalchemy.orm import Mapped, mapped_column

from audit_service.tables import ProjectTable


class WebhookRow(ProjectTable):
    __tablename__ = "webhooks"

    url: Mapped[str]
    secret: Mapped[str]
    events: Mapped[list[str]] = mapped_column(JSON)
