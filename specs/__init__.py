"""Built-in curves, fields, targets and schedules."""
