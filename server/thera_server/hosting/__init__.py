"""Running a server on a machine: settings, ports, processes, logs and metrics."""
