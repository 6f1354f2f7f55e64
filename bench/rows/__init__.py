"""What is timed, and the ratios to reach. Each module is a family of rows."""

from rows import (
    blstm,
    convolutions,
    encoders,
    ensemble,
    generation,
    growth,
    loops,
    one_frame,
    precision,
    products,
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
    *products.ROWS,
    *growth.ROWS,
]
