/* The instance of the provider "sample". */
#ifndef TESTS_PLUGINS_LOADER_SAMPLE_H
#define TESTS_PLUGINS_LOADER_SAMPLE_H

typedef struct sample_instance {
    int loads;       /* how often `load` had run when it was opened */
    int others_open; /* and how many instances were open */
    char mood[8];    /* its one option */
} sample_instance;

#endif
