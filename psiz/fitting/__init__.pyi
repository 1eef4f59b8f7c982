from .front_door import fit as fit
from .proxy import Proxy as Proxy
from .proxy import load as load
from .proxy import load_model as load_model
from .record import FitRecord as FitRecord
from .record import FitWarning as FitWarning
from .summary import Summary as Summary
