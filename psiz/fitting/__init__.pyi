from .proxy import Proxy as Proxy
from .proxy import load as load
from .proxy import load_model as load_model
from .result.diagnostics import FitRecord as FitRecord
from .result.diagnostics import FitWarning as FitWarning
from .result.summary import Summary as Summary
