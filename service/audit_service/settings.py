"""Every setting. Each is an environment variable that starts with DECISION_AUDIT_."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, ByteSize, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from audit_service.references.schema import Grants
from decision_audit.schema.intake import IntakeLimits


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="DECISION_AUDIT_", env_nested_delimiter="__", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("decision-audit-data")
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    storage_url: str | None = None
    storage_options: dict[str, SecretStr] = {}

    api_key: SecretStr | None = None
    grants: dict[str, Grants] = {}
    cors_origins: list[str] = []
    public_url: str | None = None

    max_upload_bytes: ByteSize = ByteSize(10 * 2**30)
    intake: IntakeLimits = IntakeLimits()
    max_request_bytes: ByteSize = ByteSize(2**20)
    body_idle_seconds: PositiveFloat = 300
    max_queued_jobs: PositiveInt = 1_000
    max_requests_per_second: PositiveInt = 500

    concurrency: PositiveInt = 1
    job_memory_bytes: ByteSize | None = None
    job_seconds: PositiveFloat = 3_600
    max_attempts: PositiveInt = 4
    retry_seconds: PositiveFloat = 1
    lease_seconds: PositiveFloat = 20
    sweep_seconds: PositiveFloat = 1
    shutdown_seconds: float = 5
    webhook_attempts: PositiveInt = 10
    retention_days: PositiveFloat | None = None

    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"

    @field_validator("database_url")
    @classmethod
    def _is_an_address(cls, url: SecretStr | None) -> SecretStr | None:
        """SQLAlchemy's own error would quote part of the password."""
        try:
            if url and "@" in (make_url(url.get_secret_value()).host or ""):
                raise ValueError
        except (ValueError, ArgumentError):
            raise ValueError("write it like postgresql://user:password@host/name, percent-encoded") from None
        return url

    @property
    def scratch_dir(self) -> Path:
        return self.data_dir.resolve() / "scratch"

    @property
    def files_dir(self) -> Path:
        """Used unless `storage_url` is set."""
        return self.data_dir.resolve() / "files"

    def grants_of(self, project: str) -> Grants:
        return self.grants.get(project, Grants())
