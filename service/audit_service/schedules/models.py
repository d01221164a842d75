from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from audit_service.tables import Document, ProjectTable


class ScheduleRow(ProjectTable):
    __tablename__ = "schedules"

    cron: Mapped[str]
    timezone: Mapped[str]
    series: Mapped[str]
    audit: Mapped[Document]
    next_run_at: Mapped[datetime | None] = mapped_column(index=True)
    last_audit_id: Mapped[str | None]
