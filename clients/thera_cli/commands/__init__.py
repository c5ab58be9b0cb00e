"""The commands, by who uses them. One that loads much has a module of its own."""
