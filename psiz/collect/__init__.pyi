from .database import erase as erase
from .jspsych import export as export
from .server import serve as serve
from .study import new as new
