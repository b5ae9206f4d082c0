from tests.support.desk import desk  # noqa: F401
from tests.support.servers import pgbouncer_url  # noqa: F401
