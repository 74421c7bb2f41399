"""Policy and value networks. They know a spec, and no back end."""
