from . import catalog as catalog
from . import datasets as datasets
from . import evaluation as evaluation
from . import gaze as gaze
from . import preference as preference
from . import progress as progress
from . import readers as readers
from . import report as report
from . import trials as trials
from . import utils as utils
from .readers import read as read

__version__: str
