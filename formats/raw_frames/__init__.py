"""A table of raw counts in order of time, made ready for the engine.

options      what the user says about the table
table        its frames, times and setup
times        the time_s column, and the gaps in it
counts       whether its values are raw counts, and what they suggest about the detector
calibration  its dark and reference
"""
