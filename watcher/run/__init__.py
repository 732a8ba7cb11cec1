"""Making a watch; beginning, judging and committing a run."""
