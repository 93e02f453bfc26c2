"""Joins the project's uses and guards with the wheels' answers, into the evidence that rules judge."""
