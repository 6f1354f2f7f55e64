/* Folders in ONNX's backend-test layout: model.onnx, and test_data_set_N folders of .pb files. */
#ifndef TOOLS_CLI_DATA_SETS_H
#define TOOLS_CLI_DATA_SETS_H

#include "tools/cli/job.h"

/* `work` has the inputs of the data set whose path is `set`. */
typedef weft_status data_set_fn(void *user, const char *set, job *work);

/* Opens the folder's model, and visits each data set in order until one fails. */
weft_status each_data_set(const char *folder, const weft_options *options, data_set_fn *visit,
                          void *user);

/* What a data set expects of an output. The caller releases it; an absent value is NULL. */
weft_status read_stored_output(const char *set, const job *work, size_t index, weft_value **value);

#endif
