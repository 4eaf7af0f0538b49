"""What the audit and the race share."""
