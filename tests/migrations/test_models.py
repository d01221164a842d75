"""An upgrade rewrites the stored audits, in which 0.1.0 could list every value of a column of addresses."""

import pytest
from sqlalchemy import MetaData, Table, select

from audit_service.errors import ServiceError, unavailable
from audit_service.jobs.models import Job
from audit_service.runtime import Runtime
from audit_service.settings import Settings
from audit_service.upkeep.upgrade import upgrade_installation
from decision_audit.deployment.formats import upgraded
from tests.migrations.stored_installation import FOLDER, restore
from tests.support.s3 import s3_server  # noqa: F401


@pytest.fixture(params=["folder", "bucket"])
def runtime(request, tmp_path, database_url):
    storage = {}
    if request.param == "bucket":
        server = request.getfixturevalue("s3_server")
        storage = {"storage_url": f"s3://{server.new_bucket(versioned=True)}/a", "storage_options": server.options}
    runtime = Runtime(Settings(data_dir=tmp_path, database_url=database_url, database_seconds=60, **storage))
    restore(FOLDER / "0.1.0.json.gz", runtime)
    yield runtime
    runtime.database.engine.dispose()


def models(runtime):
    return {name: runtime.storage.read(name).decode() for name in runtime.storage.names() if "model.json" in name}


def test_each_model_is_rewritten_once_however_often_the_upgrade_is_cut_short(runtime, monkeypatch):
    before, replace, written = models(runtime), runtime.storage.replace, []
    assert len(before) == 3 and any("@example.com" in text for text in before.values())

    def replace_and_fail(name, content):
        replace(name, content)
        if name in before:
            written.append(name)
            raise unavailable("cut short")

    monkeypatch.setattr(runtime.storage, "replace", replace_and_fail)
    for _ in before:
        with pytest.raises(ServiceError, match="cut short"):
            upgrade_installation(runtime)
    upgrade_installation(runtime)
    assert written == list(before)
    assert models(runtime) == {name: upgraded(text) for name, text in before.items()}
    assert not any("@example.com" in text for text in models(runtime).values())

    replace(written[0], before[written[0]].encode())
    upgrade_installation(runtime)
    assert len(written) == 3


@pytest.mark.parametrize("database_url", [None])
def test_a_missing_or_damaged_model_does_not_stop_the_others(runtime):
    missing, damaged, sound = models(runtime)
    runtime.storage.remove(missing)
    runtime.storage.replace(damaged, b'{"format": 1, "rec')
    upgrade_installation(runtime)
    assert upgraded(models(runtime)[sound]) is None


def test_a_result_keeps_only_the_other_arms_that_its_data_shows_to_be_common(runtime):
    def note(labels):
        message = f"`arm` in the log also holds {labels}. Those rows were left out."
        return [{"code": "other_arms", "severity": "info", "message": message}]

    # The last audit's data set has been deleted.
    before = ["`1`", "`1` and `stray@example.com`", "`1`, `stray@example.com` and 3 more"]
    with runtime.write() as session:
        jobs = Table("jobs", MetaData(), autoload_with=session.connection())
        audits = session.execute(jobs.select().filter_by(kind="audit", status="succeeded").order_by(jobs.c.id)).all()
        for audit, labels in zip(audits, before, strict=True):
            session.execute(jobs.update().filter_by(id=audit.id).values(result=audit.result | {"checks": note(labels)}))
    upgrade_installation(runtime)

    with runtime.read() as session:
        results = [session.scalar(select(Job.result).filter_by(id=audit.id)) for audit in audits]
    after = ["`1`", "`1`, among other labels", "other labels"]
    assert results == [audit.result | {"checks": note(labels)} for audit, labels in zip(audits, after, strict=True)]
    assert not any(b"stray@" in file.read_bytes() for file in runtime.settings.data_dir.glob("*.db*"))
