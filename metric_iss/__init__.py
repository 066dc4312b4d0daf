"""ISS: how much the forms' trees change when a question gains one constraint. Lower predicts easier learning."""

from metric_iss.advice import Advice, advise
from metric_iss.comparison import Comparison, compare
from metric_iss.explanation import Explanation, explain
from metric_iss.inputs import Candidate
from metric_iss.metric import iss
from metric_iss.result import IssResult

__all__ = ["Advice", "Candidate", "Comparison", "Explanation", "IssResult", "advise", "compare", "explain", "iss"]
