"""What a person does with rules: list, add, waive, try and accept suggestions."""
