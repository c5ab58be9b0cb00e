"""The ways in: gRPC, Connect and gRPC-Web, and the page's files."""
