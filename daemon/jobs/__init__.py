"""Commands that take time, and what runs them."""
