"""Files: spectra saved by other software, study tables and recordings.

reader            the one way in: tells what a file is, and hands it on
source            a file's bytes, and its text as numbered lines
archive           unpacking a ZIP file within limits
workbook          an XLSX file's sheets as text
tables/           cells, numbers and layouts of a table
vendors/          files of spectrometer software
file_list         a table that names a file on each row
stack             several studies on one axis as one
study_table       writing a study as CSV
spreadsheet_text  keeping text from being run as a formula
output            writing a file whole or not at all
sealed            small state files with a checksum
station_files     the names of the recordings in a station's folder
toml_file         a configuration or protocol that a person wrote
trace_table       writing what was found in each frame as CSV
raw_frames/       a table of raw counts, with its dark and reference
playback          a file as a run of frames
recording/        a station's measurements
"""
