"""What users call: each function here is one command."""
