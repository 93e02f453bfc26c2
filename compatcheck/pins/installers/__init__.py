"""Each installer's own settings and rules, and the choice of which installer a project uses."""
