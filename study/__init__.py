"""The study: visits and the next action, corrections, the daily check, evaluation and export."""
