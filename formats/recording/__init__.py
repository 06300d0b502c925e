"""Recordings in SQLite.

database         the schema, and opening a file
writer, reader   adding to one, and reading it
table            measurements as records, and as a study
tally            how many were attempted, completed and withheld
frames_archive   raw frames as an NPZ file
"""
