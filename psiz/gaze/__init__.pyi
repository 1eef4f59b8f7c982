from .bag import Bag as Bag
from .drawing import plot_text as plot_text
from .prediction import predict as predict
from .reading import read as read
from .result import Result as Result
from .simulation import simulate as simulate
