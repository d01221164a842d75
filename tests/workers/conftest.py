from tests.support.fixtures import postgres, receiver, small_world  # noqa: F401
from tests.support.s3 import s3_server  # noqa: F401
