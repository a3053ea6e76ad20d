from .formats.folders import catchments as catchments
from .reading import example as example
from .reading import read as read
from .reading import read_columns as read_columns
from .record import VARIABLES as VARIABLES
from .record import Record as Record
from .summary import describe as describe
from .summary import inspect as inspect
