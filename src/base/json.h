// Writes JSON to a stream. `key` names a member of an object; it is NULL for an element of an array or the root.
#ifndef MD_BASE_JSON_H
#define MD_BASE_JSON_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    int depth;
    bool follows; // the next value is not the first of its object or array
} MdJson;

// `bracket` is one of {}[].
void md_json_open(MdJson *json, const char *key, char bracket);
void md_json_close(MdJson *json, char bracket);
void md_json_text(MdJson *json, const char *key, const char *text);
// null if it is not finite.
void md_json_number(MdJson *json, const char *key, double value);

#endif
