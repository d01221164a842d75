"""Every setting. Each is an environment variable that starts with DECISION_AUDIT_."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, ByteSize, Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from audit_service.grants import Grants
from decision_audit.schema.intake import IntakeLimits

SHORTEST_KEY = 20
DAY = 24 * 3_600

# The upper bounds are far above real use, and keep dates and timers from overflowing.
Seconds = Annotated[float, Field(gt=0, le=30 * DAY)]
Attempts = Annotated[int, Field(ge=1, le=100)]
Count = Annotated[int, Field(ge=1, le=10**9)]
Cores = Annotated[int, Field(ge=1, le=1_024)]
Size = Annotated[ByteSize, Field(ge=1)]
Memory = Annotated[ByteSize, Field(ge=64 * 2**20)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="DECISION_AUDIT_", env_nested_delimiter="__", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("decision-audit-data")
    database_url: SecretStr | None = None
    database_seconds: Annotated[Seconds, Field(ge=1)] = 5
    redis_url: SecretStr | None = None
    storage_url: str | None = None
    storage_options: dict[str, SecretStr] = {}

    api_key: SecretStr | None = None
    grants: dict[str, Grants] = {}
    cors_origins: list[str] = []
    public_url: Annotated[str, Field(pattern=r"^https?://[^\s/?#]+[^\s?#]*$")] | None = None

    max_upload_bytes: Size = ByteSize(10 * 2**30)
    intake: IntakeLimits = IntakeLimits()
    max_request_bytes: Size = ByteSize(2**20)
    max_decision_bytes: Size = ByteSize(8 * 2**20)
    body_idle_seconds: Seconds = 300
    max_queued_jobs: Count = 1_000
    max_requests_per_second: Count = 500

    threads: Cores | None = None
    """The engine reads this variable itself. Here it is only checked."""
    concurrency: Cores = 1
    memory_bytes: Memory | None = None
    job_memory_bytes: Memory | None = None
    job_seconds: Seconds = 3_600
    max_attempts: Attempts = 4
    outage_attempts: Attempts = 7
    webhook_attempts: Attempts = 10
    retry_seconds: Seconds = 1
    lease_seconds: Annotated[Seconds, Field(ge=1)] = 20
    sweep_seconds: Annotated[float, Field(ge=0.01, le=DAY)] = 1
    shutdown_seconds: Annotated[float, Field(ge=0, le=30 * DAY)] | None = None
    retention_days: Annotated[float, Field(gt=0, le=36_500)] | None = None

    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"

    @field_validator("database_url")
    @classmethod
    def _is_a_database(cls, secret: SecretStr | None) -> SecretStr | None:
        """SQLAlchemy's own error would quote part of the password."""
        from sqlalchemy import make_url  # slow to import, and a computation has no use for it
        from sqlalchemy.exc import ArgumentError

        try:
            url = make_url(secret.get_secret_value()) if secret else None
            if url and ("@" in (url.host or "") or url.drivername not in _DATABASE_DRIVERS):
                raise ValueError
            if url and url.drivername == "sqlite" and url.database in (None, "", ":memory:"):
                raise ValueError
        except (ValueError, ArgumentError):
            raise ValueError("write it like postgresql://user:password@host/name, percent-encoded") from None
        return secret

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not re.fullmatch(_REDIS_URL, url.get_secret_value()):
            raise ValueError("write it like redis://:password@host:6379/0, or with rediss:// for TLS")
        return url

    @field_validator("storage_url")
    @classmethod
    def _is_a_folder_or_s3(cls, url: str | None) -> str | None:
        if url and "://" in url and not re.match(r"s3a?://[^/]|file://", url):
            raise ValueError("give a folder or s3://bucket/prefix")
        return url

    @field_validator("api_key")
    @classmethod
    def _cannot_be_guessed(cls, key: SecretStr | None) -> SecretStr | None:
        if key and len(key.get_secret_value().strip()) < SHORTEST_KEY:
            raise ValueError(f"use at least {SHORTEST_KEY} random characters, as from `openssl rand -hex 24`")
        return key

    @property
    def scratch_dir(self) -> Path:
        return self.data_dir.resolve() / "scratch"

    def grants_of(self, project: str) -> Grants:
        return self.grants.get(project, Grants())


_DATABASE_DRIVERS = ("postgres", "postgresql", "postgresql+psycopg", "sqlite")
_REDIS_URL = r"rediss?://([^/?#]*@)?([\w.-]+|\[[\w:]+\])(:\d{1,5})?(/\d*)?(\?.*)?|redis\+socket://.+"
