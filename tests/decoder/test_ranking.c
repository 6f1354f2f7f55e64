#include <math.h>

#include "decoder/search/ranking.h"
#include "tests/core/expect.h"

static void keeps_the_best_and_the_first_of_equals(void **state)
{
    (void)state;
    const double scores[] = {1, 5, -INFINITY, 3, NAN, 5, 3, 0};
    ranked items[3];
    ranking best = {.capacity = 3, .items = items};
    for (size_t i = 0; i < sizeof scores / sizeof *scores; i++) {
        ranking_offer(&best, scores[i], i);
    }
    expect(best.count == 3);
    expect(items[0].index == 1 && items[1].index == 5 && items[2].index == 3);
    expect(ranking_threshold(&best) == 3);
}

static void log_sum_exp_takes_large_and_masked_logits(void **state)
{
    (void)state;
    expect(fabs(log_sum_exp((float[]){1000, 1000}, 2) - (1000 + log(2))) < 1e-6);
    expect(fabs(log_sum_exp((float[]){-INFINITY, 0, 1, -INFINITY}, 4) - log(1 + M_E)) < 1e-6);
    expect(log_sum_exp((float[]){-INFINITY, -INFINITY}, 2) == -INFINITY);
    expect(isnan(log_sum_exp((float[]){1, NAN, 2}, 3)));
    expect(isnan(log_sum_exp((float[]){1, INFINITY}, 2)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_the_best_and_the_first_of_equals),
        cmocka_unit_test(log_sum_exp_takes_large_and_masked_logits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
