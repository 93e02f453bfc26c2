"""An API's verdicts across the releases of its distribution."""
