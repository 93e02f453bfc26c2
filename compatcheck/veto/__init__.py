"""A second, simple check of each absence. It shares no logic with the evaluator, so they don't share mistakes."""
