"""Reads what a reference points to and stores it as a snapshot."""

from pathlib import Path
from tempfile import TemporaryDirectory

from audit_service.grants import Grants
from audit_service.references import files, https, s3
from audit_service.references.schema import FileReference, HttpsReference, Reference, S3Reference, SqlReference
from decision_audit.intake.parquet import write_records
from decision_audit.intake.snapshot import write_snapshot
from decision_audit.schema.intake import DEFAULT_LIMITS, DEFAULT_OPTIONS, IntakeLimits, ReadOptions
from decision_audit.schema.profile import TableProfile


def write_reference_snapshot(
    reference: Reference,
    grants: Grants,
    target: Path,
    options: ReadOptions = DEFAULT_OPTIONS,
    limits: IntakeLimits = DEFAULT_LIMITS,
) -> TableProfile:
    """The grants are checked again: they, or the disk, may have changed since the job was submitted."""
    with TemporaryDirectory(dir=target.parent) as folder:
        scratch = Path(folder)
        match reference:
            case FileReference():
                source = files.locate(reference.path, grants)
            case S3Reference():
                source = s3.download(reference.url, grants, scratch, limits)
            case HttpsReference():
                source = https.download(reference.url, grants, scratch, limits)
            case SqlReference():
                from audit_service.references import sql  # slow to import, and no other computation needs it

                with sql.select(reference, grants) as (names, chunks):
                    source = write_records(names, chunks, scratch, limits)
        return write_snapshot(source, target, options, limits)
