"""Requirements to versions, and nothing else."""
