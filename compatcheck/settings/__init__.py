"""The command line and the settings file to one `Settings`."""
