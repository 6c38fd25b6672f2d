"""Regular expressions that are compiled on first need. A large one takes milliseconds, and most commands use few."""

import re
from functools import cache

compiled = cache(re.compile)
