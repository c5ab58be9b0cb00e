"""Loads, calls, times, starts and ends a bot, for every command that runs one."""
