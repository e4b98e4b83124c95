"""People, samples, the audit log and backups."""
