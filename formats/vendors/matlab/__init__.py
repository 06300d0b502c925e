"""MATLAB files.

reader     from a file to a study
version5   loading versions 5 to 7, with SciPy
version73  loading version 7.3, with h5py
variables  structs and cells as arrays with names such as `data.spectra`
choice     which of those are the spectra and the axis
columns    which are the times, labels and subjects

pymatreader and mat73 wrap the same two libraries, but bound no sizes, and follow links to other files.
"""
