"""Edits other programs' settings files so that every byte that is not ours stays as it was."""
