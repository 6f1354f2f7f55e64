"""What is timed, and the ratios to reach. Each module is a family of rows."""

from rows import blstm, encoders, ensemble, silero

ROWS = [
    *blstm.ROWS,
    *silero.ROWS,
    *ensemble.ROWS,
    *encoders.ROWS,
]
