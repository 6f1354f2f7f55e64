/* Windows, mel filters and the short-time Fourier transform. */
#include <math.h>

#include "core/graph/lower/rules.h"

/* level - first cos(angle) + second cos(2 angle) */
static void sum_cosines(lowering *to, double level, double first, double second)
{
    to->real = WEFT_FLOAT64;
    emit(to,
         "size = CastLike(size, 0.);"
         "angle = Mul(Range(0., size, 1.), Div(%f, Sub(size, %f)));"
         "y = Add(Sub(%f, Mul(Cos(angle), %f)), Mul(Cos(Mul(angle, 2.)), %f));"
         "y = Cast(y, to=%lld)",
         2 * M_PI, integer(to, "periodic", 1) != 0 ? 0.0 : 1.0, level, first, second,
         integer(to, "output_datatype", WEFT_FLOAT32));
}

static void lower_hann(lowering *to)
{
    sum_cosines(to, 0.5, 0.5, 0);
}

static void lower_hamming(lowering *to)
{
    sum_cosines(to, 25.0 / 46, 21.0 / 46, 0);
}

static void lower_blackman(lowering *to)
{
    sum_cosines(to, 0.42, 0.5, 0.08);
}

/* PyTorch writes a real signal without its last axis. */
static void lower_stft(lowering *to)
{
    emit(to, "x = If(HasRank(x, 2), Unsqueeze(x, [2]), x); step = Squeeze(CastLike(step, 0))");
    if (has(to, "length")) {
        emit(to, "length = Squeeze(CastLike(length, 0))");
    } else {
        emit(to, has(to, "window") ? "length = Size(window)" : "length = Dim(x, 1)");
    }
    emit(to, "starts = Range(0, Add(Sub(Dim(x, 1), length), 1), step);"
             "frames = Gather(x, Add(Unsqueeze(starts, [1]), Range(0, length, 1)), axis=1)");
    if (has(to, "window")) {
        emit(to, "frames = Mul(frames, Unsqueeze(window, [1]))");
    }
    emit(to, "y = DFT(frames, onesided=%lld)", integer(to, "onesided", 1));
}

/* Each filter rises from one edge to the next and falls to the third. The edges are whole bins. */
static void lower_mel_weights(lowering *to)
{
    to->real = WEFT_FLOAT64;
    emit(to, "count = Squeeze(CastLike(count, 0)); length = Squeeze(CastLike(length, 0));"
             "low = Log(Add(Div(CastLike(low, 0.), 700.), 1.));"
             "high = Log(Add(Div(CastLike(high, 0.), 700.), 1.));"
             "points = CastLike(Add(count, 2), 0.);"
             "mels = Add(Mul(Range(0., points, 1.), Div(Sub(high, low), points)), low);"
             "hertz = Mul(Sub(Exp(mels), 1.), 700.);"
             "edges = Floor(Div(Mul(hertz, CastLike(Add(length, 1), 0.)), CastLike(rate, 0.)));"
             "bins = Unsqueeze(CastLike(Range(0, Add(Div(length, 2), 1), 1), 0.), [1]);"
             "peaks = Slice(edges, [1], [-1]); past = Sub(bins, peaks)");
    emit(to,
         "reach = Sub(Where(Less(past, 0.), Slice(edges, [0], [-2]), Slice(edges, [2], [Add(count, "
         "2)])),"
         "            peaks);"
         "y = Cast(Where(Equal(past, 0.), 1., Relu(Sub(1., Abs(Div(past, reach))))), to=%lld)",
         integer(to, "output_datatype", WEFT_FLOAT32));
}

const lowering_rule signal_rules[] = {
    {"BlackmanWindow", "size", "y", .lower = lower_blackman},
    {"HammingWindow", "size", "y", .lower = lower_hamming},
    {"HannWindow", "size", "y", .lower = lower_hann},
    {"MelWeightMatrix", "count length rate low high", "y", .lower = lower_mel_weights},
    {"STFT", "x step window? length?", "y", .lower = lower_stft},
    {0},
};
