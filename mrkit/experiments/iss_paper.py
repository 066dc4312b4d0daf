"""The figures of the ISS paper. Each row follows `FORMALISMS`."""

FORMALISMS = ("sql", "lambda", "prolog", "funql")
K = {"atis": 5, "geoquery": 3, "jobs": 2}

# Table 1: the execution accuracy of a Seq2Prod parser, from Guo et al. (2020).
ACCURACY = {"atis": (61.0, 82.1, 79.2, 82.7), "geoquery": (72.1, 80.7, 79.5, 86.2), "jobs": (87.6, 91.0, 84.4, 92.4)}
# Table 3: the absolute correlation of each predictor with each parser's accuracy, by each measure.
CORRELATIONS = {
    ("seq2prod", "exact_match"): {"iss": 0.809, "size": 0.363, "depth": 0.121},
    ("seq2prod", "execution_match"): {"iss": 0.940, "size": 0.783, "depth": 0.608},
    ("seq2seq", "exact_match"): {"iss": 0.511, "size": 0.382, "depth": 0.305},
    ("seq2seq", "execution_match"): {"iss": 0.862, "size": 0.744, "depth": 0.487},
}
# Its column for the accuracy of Table 1.
CORRELATION = CORRELATIONS["seq2prod", "execution_match"]
# Tables 5 and 6.
COVERAGE = {"atis": (0.82, 0.80, 0.81, 0.81), "geoquery": (0.74, 0.73, 0.65, 0.68), "jobs": (0.60, 0.62, 0.54, 0.60)}
SECONDS = {
    "atis": (167.79, 46.09, 80.12, 19.47),
    "geoquery": (4.62, 3.14, 2.96, 1.07),
    "jobs": (0.48, 0.31, 0.49, 0.25),
}
