"""Alembic runs this file. The connection comes from `upgrade`."""

from alembic import context

connection = context.config.attributes["connection"]
if connection.dialect.name == "sqlite":
    # Its driver would otherwise commit each statement, and a migration cut short would stay half done.
    connection.exec_driver_sql("BEGIN")
context.configure(connection=connection, render_as_batch=True, transactional_ddl=True)
context.run_migrations()
