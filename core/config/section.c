#include "core/config/section.h"

#include <errno.h>
#include <string.h>

#include "core/base/error.h"
#include "core/config/reader.h"
#include "core/config/text.h"

#define ANY_SECTION (SECTION_RUNTIME | SECTION_SESSION | SECTION_DECODER | SECTION_SERVER)
#define NAMELESS (SECTION_RUNTIME | SECTION_SERVER)

/* In the order of the bits of section_kind. */
static const char *const kind_names[] = {"runtime", "provider", "session", "decoder", "server"};

weft_status section_kind_from(const char *word, section_kind *kind)
{
    spelling guess = {.word = word};
    for (size_t i = 0; i < COUNT_OF(kind_names); i++) {
        if (text_matches(word, strlen(word), kind_names[i])) {
            *kind = (section_kind)(1U << i);
            return WEFT_OK;
        }
        spelling_consider(&guess, kind_names[i]);
    }
    weft_fail(WEFT_ERROR_CONFIG, "unknown kind of section \"%s\"", word);
    spelling_suggest(&guess);
    return WEFT_ERROR_CONFIG;
}

const char *section_kind_name(section_kind kind)
{
    return kind_names[__builtin_ctz(kind)];
}

/* ---- Settings ---- */

const setting *section_find(const section *from, const char *key)
{
    char lowered[MOST_KEY_BYTES];
    size_t length = strlen(key);
    if (length >= sizeof lowered) {
        return NULL;
    }
    memcpy(lowered, key, length + 1);
    return table_get(&from->settings, text_lower(lowered), length);
}

const config_key *section_find_key(const char *name, unsigned kinds)
{
    for (const config_key *row = config_keys; row < config_keys + config_key_count; row++) {
        if ((row->sections & kinds) && strcmp(row->name, name) == 0) {
            return row;
        }
    }
    return NULL;
}

static weft_status unknown_key(const char *name, unsigned kinds, const char *where)
{
    const config_key *elsewhere = section_find_key(name, ANY_SECTION);
    if (elsewhere != NULL) {
        return weft_fail(WEFT_ERROR_CONFIG, "key \"%s\" cannot stand%s; it belongs in [%s%s]", name,
                         where, section_kind_name((section_kind)elsewhere->sections),
                         elsewhere->sections & NAMELESS ? "" : " NAME");
    }
    spelling guess = {.word = name};
    for (const config_key *row = config_keys; row < config_keys + config_key_count; row++) {
        if (row->sections & kinds) {
            spelling_consider(&guess, row->name);
        }
    }
    weft_fail(WEFT_ERROR_CONFIG, "unknown key \"%s\"%s", name, where);
    spelling_suggest(&guess);
    return WEFT_ERROR_CONFIG;
}

/* Parses the value of `parsed->key`, in a section of one of `kinds`. `where` is " in [title]". */
static weft_status parse_key(region *memory, unsigned kinds, const char *where, const char *value,
                             const char *file, setting *parsed)
{
    /* A provider's keys are checked when it opens, since only it knows them. */
    const char *name = parsed->key;
    const char *dot = strrchr(name, '.');
    if (dot != NULL && dot != name && dot[1] != '\0' && strlen(name) < MOST_KEY_BYTES) {
        const config_key any_text = {.name = name, .type = KEY_TEXT};
        return setting_parse(memory, &any_text, value, file, parsed);
    }
    const config_key *row = section_find_key(name, kinds);
    if (row == NULL) {
        return unknown_key(name, kinds, where);
    }
    return setting_parse(memory, row, value, file, parsed);
}

static weft_status add_setting(region *memory, section *into, const setting *parsed)
{
    setting *kept = region_copy(memory, parsed, 1, sizeof *parsed);
    if (kept == NULL) {
        return OUT_OF_MEMORY;
    }
    TRY(table_put(&into->settings, kept->key, strlen(kept->key), kept));
    kept->next = into->first;
    into->first = kept;
    return WEFT_OK;
}

weft_status section_set(region *memory, section *into, const char *key, const char *value)
{
    char *name = region_text(memory, key);
    if (name == NULL) {
        return OUT_OF_MEMORY;
    }
    setting parsed = {.key = text_lower(text_trim(name))};
    unsigned kinds = section_find_key(parsed.key, into->kind) != NULL ? into->kind : ANY_SECTION;
    TRY(parse_key(memory, kinds, "", value, NULL, &parsed));
    return add_setting(memory, into, &parsed);
}

weft_status section_add_copy(region *memory, section *into, const setting *from)
{
    setting copy = {
        .key = region_text(memory, from->key),
        .origin = from->origin != NULL ? region_text(memory, from->origin) : NULL,
        .items = region_new(memory, from->count + 1, sizeof *from->items),
        .count = from->count,
    };
    if (copy.key == NULL || copy.items == NULL || (copy.origin == NULL && from->origin != NULL)) {
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < copy.count; i++) {
        copy.items[i].number = from->items[i].number;
        copy.items[i].text = region_text(memory, from->items[i].text);
        if (copy.items[i].text == NULL) {
            return OUT_OF_MEMORY;
        }
    }
    return add_setting(memory, into, &copy);
}

void section_free(section *unused)
{
    table_free(&unused->settings);
}

/* ---- Files ---- */

typedef struct file_builder {
    region *memory;
    config_file *file;
    section *current;   /* NULL before the first title */
    section_kind kind;  /* of the keys that may stand there */
    const char *prefix; /* "name." within [provider NAME], else empty */
    const char *where;  /* " in [title]" */
} file_builder;

/* A title that comes again goes on with the same section. */
static weft_status enter_named(file_builder *builder, section_kind kind, const char *name)
{
    config_file *file = builder->file;
    char *title = region_format(builder->memory, "%s %s", section_kind_name(kind), name);
    if (title == NULL) {
        return OUT_OF_MEMORY;
    }
    builder->current = table_get(&file->named, title, strlen(title));
    if (builder->current != NULL) {
        return WEFT_OK;
    }
    section *added = region_new(builder->memory, 1, sizeof *added);
    if (added == NULL) {
        return OUT_OF_MEMORY;
    }
    *added = (section){.kind = kind, .name = strchr(title, ' ') + 1};
    *(file->last != NULL ? &file->last->next : &file->first) = added;
    file->last = added;
    builder->current = added;
    return table_put(&file->named, title, strlen(title), added);
}

/* Cuts "kind name" after the kind, and returns the name without any quotes. */
static char *cut_name(char *title)
{
    char *name = title;
    while (*name != '\0' && text_blank(name) == 0) {
        name++;
    }
    char *kind_end = name;
    name = text_trim(name);
    *kind_end = '\0';
    size_t length = strlen(name);
    if (length >= 2 && (*name == '"' || *name == '\'') && name[length - 1] == *name) {
        name[length - 1] = '\0';
        name++;
    }
    return name;
}

static weft_status enter_section(void *user, char *title)
{
    file_builder *builder = user;
    builder->where = region_format(builder->memory, " in [%s]", title);
    if (builder->where == NULL) {
        return OUT_OF_MEMORY;
    }
    const char *name = cut_name(title);
    section_kind kind = SECTION_RUNTIME;
    TRY(section_kind_from(title, &kind));
    if ((kind & NAMELESS) && *name != '\0') {
        return weft_fail(WEFT_ERROR_CONFIG, "[%s] takes no name, but has \"%s\"",
                         section_kind_name(kind), name);
    }
    if (!(kind & NAMELESS) && *name == '\0') {
        return weft_fail(WEFT_ERROR_CONFIG, "[%s] needs a name, as in [%s NAME]", title, title);
    }
    builder->current = &builder->file->runtime;
    builder->kind = kind == SECTION_PROVIDER ? SECTION_RUNTIME : kind;
    builder->prefix = kind == SECTION_PROVIDER ? region_format(builder->memory, "%s.", name) : "";
    if (builder->prefix == NULL) {
        return OUT_OF_MEMORY;
    }
    return kind & (SECTION_SESSION | SECTION_DECODER) ? enter_named(builder, kind, name) : WEFT_OK;
}

static bool same_items(const setting *first, const setting *second)
{
    for (size_t i = 0; i < first->count && i < second->count; i++) {
        if (strcmp(first->items[i].text, second->items[i].text) != 0) {
            return false;
        }
    }
    return first->count == second->count;
}

static weft_status enter_key(void *user, const char *key, char *value, int line)
{
    file_builder *builder = user;
    if (builder->current == NULL) {
        return weft_fail(WEFT_ERROR_CONFIG,
                         "key \"%s\" comes before any section; put a title such as [runtime] first",
                         key);
    }
    char *name = region_format(builder->memory, "%s%s", builder->prefix, key);
    setting parsed = {.origin = region_format(builder->memory, "%s:%d", builder->file->path, line)};
    if (name == NULL || parsed.origin == NULL) {
        return OUT_OF_MEMORY;
    }
    parsed.key = text_lower(text_trim(name));
    TRY(parse_key(builder->memory, builder->kind, builder->where, value, builder->file->path,
                  &parsed));

    const setting *earlier = section_find(builder->current, parsed.key);
    if (earlier != NULL && !same_items(earlier, &parsed)) {
        return weft_fail(WEFT_ERROR_CONFIG, "key \"%s\"%s has another value at %s; keep one", key,
                         builder->where, earlier->origin);
    }
    return add_setting(builder->memory, builder->current, &parsed);
}

weft_status config_file_parse(region *memory, FILE *stream, config_file *file)
{
    file->runtime.kind = SECTION_RUNTIME;
    file_builder builder = {.memory = memory, .file = file};
    ini_listener listener = {.user = &builder, .section = enter_section, .key = enter_key};
    weft_status status = ini_read(stream, file->path, &listener);
    (void)fclose(stream);
    return status;
}

weft_status config_file_read(region *memory, const char *path, bool optional, config_file *file)
{
    file->path = region_text(memory, path);
    if (file->path == NULL) {
        return OUT_OF_MEMORY;
    }
    FILE *stream = fopen(path, "rbe");
    if (stream == NULL && optional && (errno == ENOENT || errno == ENOTDIR)) {
        return WEFT_OK;
    }
    if (stream == NULL) {
        return weft_fail(status_of_errno(WEFT_ERROR_IO), "%s: cannot open the configuration: %s",
                         path, strerror(errno));
    }
    return config_file_parse(memory, stream, file);
}

const section *config_file_find(const config_file *file, section_kind kind, const char *name)
{
    const section *found = file->first;
    while (found != NULL && (found->kind != kind || strcmp(found->name, name) != 0)) {
        found = found->next;
    }
    return found;
}

void config_file_free(config_file *file)
{
    for (section *named = file->first; named != NULL; named = named->next) {
        section_free(named);
    }
    section_free(&file->runtime);
    table_free(&file->named);
}
