import psiz.report.clusters
import psiz.report.comparison
import psiz.report.dimensions
import psiz.report.explanation
import psiz.report.groups

from .findings import Findings as Findings
from .levels import Scale as Scale
from .levels import scale as scale
from .mds import Scree as Scree
from .mds import Stress as Stress
from .mds import scree as scree
from .mds import stress as stress

cluster = psiz.report.clusters.cluster
compare = psiz.report.comparison.compare
compare_groups = psiz.report.groups.compare_groups
explain = psiz.report.explanation.explain
read_dimensions = psiz.report.dimensions.read_dimensions
