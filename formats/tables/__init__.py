"""Tables, from lines of text to a Study.

delimiter    what separates the cells
sheet        lines as rows of cells
numbers      cells as numbers, whatever the decimal mark
names        column names, and the columns of text under them
axis         the axis: in a header, in order, without repeats
evidence     what numbers alone suggest
extent       where a table lies among titles and closing remarks
headers      other programs' headers as one plain row
layout       which way the spectra run
in_rows      a spectrum in each row
in_columns   a spectrum in each column, plain two-column text included
roles        which of those columns are the axis, settings and spectra
steps        dark, reference, sample and result, by their titles
choice       the user's choice of columns, and when to ask for it
named        a table of named columns only
"""
