"""Is something wrong? A column or a dataframe in, incidents out."""

from flatleader._monitor.result import Monitoring
from flatleader._monitor.stream import Monitor, monitor

__all__ = ["Monitor", "Monitoring", "monitor"]
