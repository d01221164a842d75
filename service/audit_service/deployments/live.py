"""The deployments that an API process holds in memory."""

import hashlib
import threading
from collections import OrderedDict
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, Request
from sqlalchemy import bindparam, select

from audit_service.deployments.counts import Tally
from audit_service.deployments.models import NOUN, DeploymentRow
from audit_service.errors import FILE_MISSING, ServiceError, not_found
from audit_service.files.names import rule_file
from audit_service.runtime import Runtime

if TYPE_CHECKING:
    from decision_audit.deployment.records import RecordReader

HELD_BYTES = 64 * 2**20  # of their files; the one in use is held whatever its size
_OWN = select(DeploymentRow.content_hash).filter_by(id=bindparam("id"), project=bindparam("project"))


class Live:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self.tally = runtime, Tally(runtime)
        self._held = OrderedDict[str, tuple["RecordReader", int]]()
        self._holding, self._loading = threading.Lock(), threading.Lock()

    def find(self, project: str, deployment_id: str) -> "RecordReader":
        """The database is asked every time, since another process may have deleted it."""
        content_hash = self._content_hash(project, deployment_id)
        if held := self._recall(deployment_id):
            return held
        from decision_audit.deployment.frozen import Deployment  # It loads pandas, which no other call needs.
        from decision_audit.deployment.records import RecordReader

        with self._loading:
            if held := self._recall(deployment_id):
                return held
            content = self._read(deployment_id, content_hash)
            reader = RecordReader(Deployment.from_json(content))
            with self._holding:
                self._held[deployment_id] = reader, len(content)
                while len(self._held) > 1 and sum(size for _, size in self._held.values()) > HELD_BYTES:
                    self._held.popitem(last=False)
        return reader

    def file(self, project: str, deployment_id: str) -> bytes:
        return self._read(deployment_id, self._content_hash(project, deployment_id))

    def forget(self, deployment_id: str) -> None:
        with self._holding:
            self._held.pop(deployment_id, None)

    def _recall(self, deployment_id: str) -> "RecordReader | None":
        with self._holding:
            if deployment_id not in self._held:
                return None
            self._held.move_to_end(deployment_id)
            return self._held[deployment_id][0]

    def _content_hash(self, project: str, deployment_id: str) -> str:
        with self._runtime.read() as session:
            content_hash = session.scalar(_OWN, {"id": deployment_id, "project": project})
        if not content_hash:
            raise not_found(NOUN, deployment_id)
        return content_hash

    def _read(self, deployment_id: str, content_hash: str) -> bytes:
        with self._runtime.open_file(rule_file(deployment_id)) as file:
            content = file.read()
        if hashlib.sha256(content).hexdigest() != content_hash:
            raise ServiceError(*FILE_MISSING)
        return content


async def _live(request: Request) -> Live:
    return request.app.state.live


Held = Annotated[Live, Depends(_live)]
