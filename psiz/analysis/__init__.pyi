import psiz.report.clusters
import psiz.report.comparison
import psiz.report.explanation

from .findings import Findings as Findings

cluster = psiz.report.clusters.cluster
compare = psiz.report.comparison.compare
explain = psiz.report.explanation.explain
