"""One JSON object per line on stderr, from this program and its libraries alike."""

import logging
import sys
import traceback

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

CHATTY_LIBRARIES = (
    "alembic",
    "aiobotocore",
    "botocore",
    "celery",
    "fsspec",
    "httpcore",
    "httpx",
    "kombu",
    "redis",
    "s3fs",
)


def configure_logging(level: str) -> None:
    context: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info if level == "debug" else _traceback_without_message,
    ]
    structlog.configure(
        processors=[*context, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        # Unlike structlog's own loggers, these do not raise when the log's disk is full.
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(foreign_pre_chain=context, processor=structlog.processors.JSONRenderer())
    )
    logging.basicConfig(handlers=[handler], level=level.upper(), force=True)
    logging.captureWarnings(True)
    # Below this level they log addresses, which can hold tokens.
    for library in CHATTY_LIBRARIES:
        logging.getLogger(library).setLevel(logging.WARNING)


def _traceback_without_message(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    """An exception's message may quote a row of data or a password. Its type and frames do not."""
    if info := event.pop("exc_info", None):
        error = info[1] if isinstance(info, tuple) else sys.exception() if info is True else info
        frames = traceback.extract_tb(getattr(error, "__traceback__", None))
        event["exception"] = type(error).__qualname__
        event["traceback"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return event
