"""Settings, schemas and outcomes."""
