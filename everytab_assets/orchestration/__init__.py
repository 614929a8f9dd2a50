"""The stages as Dagster assets, with their checks, jobs, sensors and resources."""
