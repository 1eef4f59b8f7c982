from .uniform import RandomOddOneOut as RandomOddOneOut
from .uniform import RandomRank as RandomRank
from .uniform import RandomRate as RandomRate
from .uniform import RandomSort as RandomSort
