"""Install commands in Dockerfiles, workflows, shell scripts, tox and nox."""
