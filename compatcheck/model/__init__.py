"""The types that pass between the stages, among them the public ones. They hold no logic."""
