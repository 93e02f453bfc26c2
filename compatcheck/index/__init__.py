"""Package indexes: pip's and uv's settings, HTTP, logins, pages and tags."""
