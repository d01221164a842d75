from sqlalchemy import BigInteger, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from audit_service.tables import CreatedOnce, Document

NOUN = "deployment"


class DeploymentRow(CreatedOnce):
    """Only its counts ever change. It has its own copy of the model, and so needs nothing of its audit."""

    __tablename__ = "deployments"
    __table_args__ = (UniqueConstraint("project", "idempotency_key"),)

    audit_id: Mapped[str]
    series: Mapped[str | None]
    request: Mapped[Document]
    """With its defaults filled in."""
    summary: Mapped[Document]
    content_hash: Mapped[str]

    decided: Mapped[int] = mapped_column(BigInteger, default=0)
    treated: Mapped[int] = mapped_column(BigInteger, default=0)
    uncovered: Mapped[int] = mapped_column(BigInteger, default=0)
