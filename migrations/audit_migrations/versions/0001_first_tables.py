"""Keys, jobs, schedules, webhooks and files to remove."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create_project_table(
        "api_keys",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("link_secret", sa.Text, nullable=False),
        sa.Column("read_only", sa.Boolean, nullable=False),
        sa.Column("revoked_at", TIME),
        sa.UniqueConstraint("digest", name="uq_api_keys_digest"),
    )
    _create_project_table(
        "jobs",
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("inputs", sa.JSON, nullable=False),
        sa.Column("series", sa.Text),
        sa.Column("parent_id", sa.Text, index=True),
        sa.Column("owner_id", sa.Text, index=True),
        sa.Column("idempotency_key", sa.Text),
        sa.Column("fingerprint", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("fraction", sa.Double, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("ready_at", TIME, index=True),
        sa.Column("lease_ends_at", TIME, index=True),
        sa.Column("started_at", TIME),
        sa.Column("finished_at", TIME, index=True),
        sa.Column("error", sa.JSON),
        sa.Column("summary", sa.JSON, nullable=False),
        sa.Column("result", sa.JSON),
        sa.UniqueConstraint("project", "idempotency_key", name="uq_jobs_project_idempotency_key"),
        sa.Index("ix_jobs_project_kind_id", "project", "kind", "id"),
        sa.Index("ix_jobs_project_series_id", "project", "series", "id"),
        sa.Index("ix_jobs_status_project_kind_id", "status", "project", "kind", "id"),
    )
    _create_project_table(
        "schedules",
        sa.Column("cron", sa.Text, nullable=False),
        sa.Column("timezone", sa.Text, nullable=False),
        sa.Column("series", sa.Text, nullable=False),
        sa.Column("audit", sa.JSON, nullable=False),
        sa.Column("next_run_at", TIME, index=True),
        sa.Column("last_audit_id", sa.Text),
    )
    _create_project_table(
        "webhooks",
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("secret", sa.Text, nullable=False),
        sa.Column("events", sa.JSON, nullable=False),
    )
    op.create_table(
        "trash",
        sa.Column("name", sa.Text),
        sa.Column("due_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_trash"),
    )


def _create_project_table(name: str, *items: Any) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Text),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        *items,
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
    )
