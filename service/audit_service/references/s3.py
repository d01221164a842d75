"""Objects in the buckets that the operator granted."""

import errno
from pathlib import Path
from typing import Any

from audit_service.references.schema import Bucket, Grants
from decision_audit.errors import InputError
from decision_audit.intake.limits import check_size
from decision_audit.intake.parts import Parts, choose_parts
from decision_audit.schema.intake import IntakeLimits


def granted_bucket(url: str, grants: Grants) -> Bucket:
    name, *steps = url.removeprefix("s3://").removesuffix("/").split("/")
    if not url.startswith("s3://") or {"", ".", ".."} & set(steps) or {*"?@:"} & {*name} or "?" in url:
        raise InputError("reference_not_allowed", "An S3 address must have the form s3://bucket/key.")
    bucket = grants.buckets.get(name)
    granted = [step for step in bucket.prefix.split("/") if step] if bucket else []
    if bucket is None or steps[: len(granted)] != granted:
        raise InputError("reference_not_allowed", f"The operator has not granted `{url}` to this project.")
    return bucket


def download(url: str, grants: Grants, scratch: Path, limits: IntakeLimits) -> Path | Parts:
    # Slow to import, and needless at submission.
    from botocore.exceptions import BotoCoreError

    store = _connect(granted_bucket(url, grants))
    path = url.removeprefix("s3://").removesuffix("/")
    try:
        found = store.info(path)
        if found["type"] == "file":
            check_size(found["size"], limits)
            store.get_file(path, scratch / "download")
            return scratch / "download"
        listed = store.find(path, detail=True)
        sizes = {key.removeprefix(f"{path}/"): entry["size"] for key, entry in listed.items()}
        # Numbered, because a key is no safe name for a file.
        parts = {name: scratch / str(index) for index, name in enumerate(choose_parts(sizes))}
        check_size(sum(sizes[name] for name in parts), limits)
        for name, copy in parts.items():
            store.get_file(f"{path}/{name}", copy)
        return parts
    except FileNotFoundError:
        cause = "there is nothing at that address"
    except PermissionError:
        cause = "the bucket's credentials were refused"
    except (OSError, BotoCoreError) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            raise
        cause = "the store did not answer, or the server has no credentials for it"
    raise InputError("reference_unreadable", f"`{url}` could not be read: {cause}.")


def _connect(bucket: Bucket) -> Any:
    import s3fs

    return s3fs.S3FileSystem(
        endpoint_url=bucket.endpoint_url,
        key=bucket.access_key_id and bucket.access_key_id.get_secret_value(),
        secret=bucket.secret_access_key and bucket.secret_access_key.get_secret_value(),
        client_kwargs={"region_name": bucket.region},
        # A schedule must see today's objects.
        skip_instance_cache=True,
        use_listings_cache=False,
    )
