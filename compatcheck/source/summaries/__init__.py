"""What each function does, in a form that other files can be judged by."""
