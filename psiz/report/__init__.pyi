from .analysis import Analysis as Analysis
from .analysis import analyze as analyze
from .clusters import Clusters as Clusters
from .comparison import Comparison as Comparison
from .dimensions import Dimensions as Dimensions
from .explanation import Explanation as Explanation
from .page import Page as Page
from .page import Section as Section
