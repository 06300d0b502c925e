from support.spectrum_files import PAIRS, VALUES, assert_holds, read, refused

TEXT = "#Thorlabs FTS\n[SpectrumHeader]\n#XAxisUnit;nm_air\n[Data]\n" + PAIRS.replace("\t", ";") + "[EndOfFile]\n"


def test_the_points_between_the_markers_are_read(tmp_path):
    assert_holds(read(tmp_path, TEXT), [VALUES], {})
    assert read(tmp_path, TEXT.replace("nm_air", "cm-1")).axis_unit == "1/cm"


def test_a_file_cut_short_or_doubled_is_refused(tmp_path):
    assert "cut short" in refused(tmp_path, TEXT[:-14])
    assert "line 13: a second spectrum" in refused(tmp_path, TEXT * 2)
