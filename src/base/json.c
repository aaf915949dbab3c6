#include "base/json.h"

#include <math.h>

static void write_string(FILE *stream, const char *text) {
    fputc('"', stream);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        if (*c < ' ' || *c == '"' || *c == '\\')
            fprintf(stream, "\\u%04x", *c);
        else
            fputc(*c, stream);
    fputc('"', stream);
}

static void begin_value(MdJson *json, const char *key) {
    if (json->depth)
        fprintf(json->stream, "%s\n%*s", json->follows ? "," : "", 2 * json->depth, "");
    if (key)
        fprintf(json->stream, "\"%s\": ", key);
    json->follows = true;
}

void md_json_open(MdJson *json, const char *key, char bracket) {
    begin_value(json, key);
    fputc(bracket, json->stream);
    json->depth++;
    json->follows = false;
}

void md_json_close(MdJson *json, char bracket) {
    json->depth--;
    if (json->follows)
        fprintf(json->stream, "\n%*s", 2 * json->depth, "");
    fprintf(json->stream, "%c%s", bracket, json->depth ? "" : "\n");
    json->follows = true;
}

void md_json_text(MdJson *json, const char *key, const char *text) {
    begin_value(json, key);
    write_string(json->stream, text);
}

void md_json_number(MdJson *json, const char *key, double value) {
    begin_value(json, key);
    if (isfinite(value))
        fprintf(json->stream, "%.15g", value);
    else
        fputs("null", json->stream);
}
