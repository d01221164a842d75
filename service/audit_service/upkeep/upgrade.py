"""Bringing the database and the stored files up to this version."""

from sqlalchemy import select

from audit_migrations import is_current, upgrade
from audit_service.errors import unavailable
from audit_service.files.mark import ADVICE, adopt_storage, is_marked, join_storage
from audit_service.jobs.kinds import KINDS
from audit_service.jobs.models import Job
from audit_service.runtime import Runtime
from audit_service.upkeep.audits import upgrade_audits

SAMPLED_JOBS = 50


def upgrade_installation(runtime: Runtime) -> None:
    """It can be cut short at any point and run again."""
    if not is_current(runtime.database.engine):
        with runtime.database.write("migrations", patient=True) as session:
            upgrade(session.connection())
        runtime.database.erase_deleted()
    with runtime.read() as session:
        marked = is_marked(session)
    if marked:
        join_storage(runtime.database, runtime.storage)
    else:
        _require_some_file(runtime)
        adopt_storage(runtime.database, runtime.storage)
    upgrade_audits(runtime)


def _require_some_file(runtime: Runtime) -> None:
    """Release 0.1.0 left no mark, so its storage is known by its files."""
    stores_files = Job.kind.in_([kind for kind, traits in KINDS.items() if traits.files])
    newest = select(Job).where(stores_files, Job.status == "succeeded").order_by(Job.finished_at.desc())
    with runtime.read() as session:
        jobs = session.scalars(newest.limit(SAMPLED_JOBS)).all()
    for job in jobs:
        try:
            runtime.storage.open(f"{job.folder}/{job.traits.files[0]}").close()
        except FileNotFoundError:
            continue
        return
    if jobs:
        raise unavailable(f"The file storage holds none of this database's latest files. {ADVICE}")
