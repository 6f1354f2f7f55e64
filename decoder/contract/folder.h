/* A folder as Optimum exports it: which files it has, and what its configuration says. */
#ifndef DECODER_CONTRACT_FOLDER_H
#define DECODER_CONTRACT_FOLDER_H

#include <jansson.h>

#include "decoder/contract/contract.h"

/* Each is 0 where there is no limit, or none is known. */
typedef struct model_limits {
    size_t positions;
    size_t source_positions;
    size_t words;
    size_t source_words;
} model_limits;

typedef struct export_folder {
    char *root;                /* where config.json is */
    char *models[MODEL_COUNT]; /* NULL where there is none */
    char *tokenizer;           /* NULL if there is none */
    bool only_encodes;         /* its one model reads no text, as that of CTC does */
    json_t *generation;        /* generation_config.json, or else config.json */
    model_limits limits;
    int64_t start_id; /* -1 if it names none */
} export_folder;

/* Whether `path` is a folder, and so should be an export. */
weft_status folder_look_for(const char *path, bool *is_folder);

/* Call folder_clear() whether or not it succeeds. */
weft_status folder_read(const char *path, export_folder *folder);
void folder_clear(export_folder *folder);

#endif
