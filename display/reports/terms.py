"""The words of each kind of report, for a reader who has not seen the manual."""

_PREPROCESSING = {
    "Preprocessing": "The steps taken on each spectrum first. crop keeps a range, area and snv even out the "
    "brightness, smooth and bin average neighbouring pixels, and derivative takes the slope (1) or curvature (2).",
}
_REGION = {"Region": "A run of neighbouring pixels, which are the points of a spectrum."}
_SIGNAL = {
    "Signal": "How far apart the classes are in a region: the sum, over its pixels, of the logarithm of the statistic. "
    "It grows with the gap, the region's width and the number of subjects.",
}

SIGNAL = {
    **_REGION,
    **_SIGNAL,
    "Effect size": "The gap between two classes, in standard deviations between subjects (Cohen's d).",
    "p": "How often shuffled labels do as well. A family-wise p allows for having searched the whole spectrum.",
    **_PREPROCESSING,
}
SETTINGS = {
    "Setting": "A way of measuring, such as a separation between the light source and the detector, or a fiber's size.",
    **_REGION,
    **_SIGNAL,
    "Leader": "The setting with the most signal. It is called the best only if it is clear of every other.",
    **_PREPROCESSING,
}
SURVEY = {**SETTINGS, "SNR": "The ratio of the light to its noise, in one frame or in one second of frames."}
VERDICTS = {
    "By scan, by person": "A scan is one spectrum. By person, the scans of one visit are combined into one verdict.",
    "Best guess": "The class that the model leans to, however slightly. Its confidence is its probability, adjusted "
    "so that it is 50% at the threshold between two classes.",
    "Verdict": "A best guess that was sure enough to be given. The rest are undecided.",
    "Balanced accuracy": "The share that is right, with each class counting equally.",
    "Sensitivity, specificity": "The share that is right in the positive class, and in the rest.",
    "Predictive value": "The share of positive verdicts, or of negative ones, that would be right where the positive "
    "class is as common as the stated prevalence.",
    "AUC": "The area under the ROC curve. 0.5 is chance, and 1 is perfect.",
    "p": "How often shuffled labels do as well.",
    **_REGION,
    **_PREPROCESSING,
}
CHECK = {
    "Phantom": "A stable block that stands in for tissue, so that any change in its spectrum is the instrument's.",
    "Baseline": "The check that later ones are compared with. A new one starts every figure from 0 again.",
    "!": "Marks a figure that is past its limit.",
    "Fail": "After one, the station gives no verdicts until a check passes or a new baseline is set.",
}
