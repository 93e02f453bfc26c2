"""The values that a query leads through: attributes, results, and the items of containers."""
