#include "decoder/audio/mel_filters.h"

#include <math.h>
#include <stdlib.h>

/* The scale is linear up to the knee. Above it, 27 mels multiply the frequency by 6.4. */
#define KNEE_HERTZ 1000.0
#define KNEE_MELS 15.0
#define LOG_STEP (log(6.4) / 27)
#define TOP_HERTZ 8000.0

/* Triangle i rises from corner i, peaks at the next and ends at the one after. */
static double corner_hertz(size_t corner, size_t bins)
{
    double top_mels = KNEE_MELS + log(TOP_HERTZ / KNEE_HERTZ) / LOG_STEP;
    double mels = top_mels * (double)corner / (double)(bins + 1);
    return mels < KNEE_MELS ? mels * KNEE_HERTZ / KNEE_MELS
                            : KNEE_HERTZ * exp((mels - KNEE_MELS) * LOG_STEP);
}

mel_filter *mel_filters_create(const audio_preprocessor *preprocessor)
{
    const size_t bins = preprocessor->bins;
    const size_t frequencies = preprocessor->fft_size / 2 + 1;
    const double spacing = (double)preprocessor->rate / (double)preprocessor->fft_size;

    /* No frequency lies under more than two triangles. */
    mel_filter *filters = malloc(bins * sizeof *filters + 2 * frequencies * sizeof(float));
    if (filters == NULL) {
        return NULL;
    }
    float *weights = (float *)(filters + bins);
    for (size_t bin = 0; bin < bins; bin++) {
        const double low = corner_hertz(bin, bins);
        const double peak = corner_hertz(bin + 1, bins);
        const double high = corner_hertz(bin + 2, bins);
        mel_filter *filter = &filters[bin];
        *filter = (mel_filter){.first = (size_t)(low / spacing) + 1, .weights = weights};
        for (size_t i = filter->first; i < frequencies && i <= (size_t)(high / spacing); i++) {
            double hertz = (double)i * spacing;
            double height = fmin((hertz - low) / (peak - low), (high - hertz) / (high - peak));
            weights[filter->count++] = (float)(height * 2 / (high - low));
        }
        weights += filter->count;
    }
    return filters;
}
