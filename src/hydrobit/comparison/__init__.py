"""Any programs and models side by side, in bits."""
