from . import agents as agents
from . import analysis as analysis
from . import app as app
from . import catalog as catalog
from . import datasets as datasets
from . import dimensionality as dimensionality
from . import evaluation as evaluation
from . import export as export
from . import gaze as gaze
from . import generators as generators
from . import keras as keras
from . import models as models
from . import planning as planning
from . import preference as preference
from . import preprocess as preprocess
from . import progress as progress
from . import readers as readers
from . import report as report
from . import restart as restart
from . import trials as trials
from . import utils as utils
from . import visualize as visualize
from .fitting import FitWarning as FitWarning
from .fitting import load as load
from .fitting.fit import fit as fit
from .readers import read as read

__version__: str
