"""The bit-by-bit paper's models, as stand-alone programs: python NAME.py [PARAMETER]...

They share no code, because each one's size is measured. They read rain in mm an hour or
discharge in m³/s from the working folder, and print discharge to the file that is named last.
"""
