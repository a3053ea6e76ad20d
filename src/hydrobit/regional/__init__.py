"""Learning from many catchments what to expect of the next one."""
