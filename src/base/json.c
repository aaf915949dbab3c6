#include "base/json.h"

#include <iconv.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

// JSON is UTF-8. A byte that is not becomes the replacement character.
static void write_string(FILE *stream, const char *text) {
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    fputc('"', stream);
    for (size_t left = strlen(text); left;) {
        uint32_t code = UINT32_MAX;
        char *next = (char *)text, *decoded = (char *)&code;
        iconv(decoder, &next, &(size_t){left}, &decoded, &(size_t){sizeof code});
        size_t bytes = code > 0x10FFFF ? 1 : (size_t)(next - text);
        if (code > 0x10FFFF || code < ' ' || code == '"' || code == '\\')
            fprintf(stream, "\\u%04x", code > 0x10FFFF ? 0xFFFD : code);
        else
            fwrite(text, 1, bytes, stream);
        text += bytes;
        left -= bytes;
    }
    fputc('"', stream);
    iconv_close(decoder);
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
