"""What is timed, and the ratios to reach. Each module is a family of rows."""

from rows import (
    blstm,
    convolutions,
    encoders,
    ensemble,
    generation,
    loops,
    one_frame,
    precision,
    quantized,
    silero,
    steps,
)

ROWS = [
    *blstm.ROWS,
    *one_frame.ROWS,
    *loops.ROWS,
    *silero.ROWS,
    *ensemble.ROWS,
    *encoders.ROWS,
    *convolutions.ROWS,
    *steps.ROWS,
    *generation.ROWS,
    *precision.ROWS,
    *quantized.ROWS,
]
