"""The full-screen client. It holds no rules: it offers what the server lists as legal."""
