"""A client of the service, for tests and benchmarks."""

import io

import httpx
import pandas as pd

from tests.support.processes import wait_until


class Client(httpx.Client):
    def __init__(self, url, key):
        super().__init__(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False)

    def read(self, path, **params):
        reply = self.get(path, params=params)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def submit(self, path, body, **options):
        """Returns the job's location."""
        reply = self.post(path, **{"content" if isinstance(body, bytes) else "json": body}, **options)
        assert reply.status_code == 202, reply.text
        return reply.headers["Location"]

    def wait(self, location, seconds=120):
        """Returns the job once it has ended, in whatever way."""
        return wait_until(lambda: (job := self.read(location))["finished_at"] and job, seconds, every=0.05)

    def succeed(self, location, seconds=120):
        job = self.wait(location, seconds)
        assert job["status"] == "succeeded", job
        return job

    def upload(self, table):
        """Takes a data frame or a file's bytes, and returns the finished data set's id."""
        body = table if isinstance(table, bytes) else table.to_parquet(index=False)
        return self.succeed(self.submit("/v1/datasets/upload", body))["id"]

    def upload_world(self, world, **overrides):
        """Uploads a simulated world's two sources, and returns the body of a request to audit them."""
        body = world.request(**overrides).model_dump(mode="json", exclude_unset=True)
        for source in ("observational", "experimental"):
            body[source] = {**(body.get(source) or {}), "dataset_id": self.upload(getattr(world, source))}
        return body

    def audit(self, body):
        """Returns the finished audit's location."""
        self.succeed(location := self.submit("/v1/audits", body))
        return location

    def numbers(self, audit):
        """An audit's result without its timings, which differ from run to run."""
        result = self.read(f"{audit}/result")
        del result["provenance"]["seconds"]
        return result

    def score(self, audit, dataset_id, **options):
        self.succeed(location := self.submit(f"{audit}/scores", {"dataset_id": dataset_id, **options}))
        return pd.read_parquet(io.BytesIO(self.get(f"{location}/rows", params={"format": "parquet"}).content))


def problem(reply):
    """The status and code of an error, after checking that it is a problem document."""
    assert reply.headers["content-type"] == "application/problem+json", reply.text
    document = reply.json()
    assert document["status"] == reply.status_code
    assert document["title"] and document["detail"]
    return reply.status_code, document["code"]


def id_of(location):
    return location.rpartition("/")[2]
