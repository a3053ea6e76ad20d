"""From equations to machine code. Only the engine imports it."""
