"""Loss figures and explanations, derived from the stored tables."""
