"""Rebuilds the shipped models from a folder or zip of photos. Needs the `train` extra; nothing else imports it."""
