"""The SQLite file: connections, migrations and redaction."""
