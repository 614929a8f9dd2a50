"""What the operator does beside the pipeline."""
