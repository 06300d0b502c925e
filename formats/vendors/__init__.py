"""Files saved by spectrometer software and by MATLAB.

ocean_text   OceanView, SpectraSuite, OOIBase32 and Jaz text
procspec     SpectraSuite's ProcSpec archive
matlab       MATLAB files, of versions 5 to 7.3
jcamp        JCAMP-DX, whose compressed numbers jcamp_numbers reads
spc          Galactic's SPC
enlighten    Wasatch's ENLIGHTEN
stellarnet   StellarNet's SpectraWiz
thorlabs     Thorlabs' OSA and ThorSpectra text
stated       what those readers share: units, sizes and signs of a file that was cut short
exposure     the integration time that a header states
unsupported  formats that are refused by name
"""
