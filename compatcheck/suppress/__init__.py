"""Which findings a team has accepted: by rule, by file, by comment or in the baseline."""
