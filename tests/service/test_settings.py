import pytest
from pydantic import ValidationError

from audit_service.settings import Settings


def test_a_malformed_database_address_is_refused_without_quoting_it():
    with pytest.raises(ValidationError, match="percent-encoded") as caught:
        Settings(database_url="postgresql://u:pa@ss:w0rd@db/x")
    assert "w0rd" not in str(caught.value)


def test_sizes_and_levels_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setenv("DECISION_AUDIT_INTAKE__MAX_UNPACKED_BYTES", "2GiB")
    monkeypatch.setenv("DECISION_AUDIT_LOG_LEVEL", "INFO")
    assert (Settings().intake.max_unpacked_bytes, Settings().log_level) == (2**31, "info")
