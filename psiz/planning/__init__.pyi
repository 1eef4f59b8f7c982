from .budget import plan as plan
from .result import Plan as Plan
from .study import Study as Study
from .study import recovery as recovery
