from .bag import Bag as Bag
from .drawing import draw as draw
from .prediction import predict as predict
from .reading import read as read
from .result import Result as Result
from .simulation import simulate as simulate
