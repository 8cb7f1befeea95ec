/* A request is only the fields of its message. The helper checks it, by the same table as a command line, so
 * a new option needs nothing here. */
#include "api/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "api/protocol.h"

struct marsim_request {
    char **fields; /* the command, and then the options */
    size_t count;
    bool lacks_memory;
};

static void add_field(marsim_request *request, const char *text)
{
    char **fields = request ? reallocarray(request->fields, request->count + 1, sizeof *fields) : NULL;
    if (fields) {
        request->fields = fields;
        fields[request->count++] = strdup(text ? text : "");
    }
    if (request && (!fields || !fields[request->count - 1]))
        request->lacks_memory = true;
}

static void add_option(marsim_request *request, const char *form, const char *key, const char *value)
{
    add_field(request, form);
    add_field(request, key);
    add_field(request, value);
}

marsim_request *marsim_request_new(const char *command)
{
    marsim_request *request = calloc(1, sizeof *request);
    add_field(request, command);
    return request;
}

void marsim_request_add(marsim_request *request, const char *key, const char *value)
{
    add_option(request, !key ? FORM_OPERAND : value ? FORM_VALUE : FORM_SWITCH, key, value);
}

void marsim_request_add_json(marsim_request *request, const char *key, const char *json)
{
    add_option(request, FORM_JSON, key, json);
}

void marsim_request_free(marsim_request *request)
{
    for (size_t i = 0; request && i < request->count; i++)
        free(request->fields[i]);
    if (request)
        free(request->fields);
    free(request);
}

marsim_request *request_clone(const marsim_request *request)
{
    marsim_request *copy = request && !request->lacks_memory ? calloc(1, sizeof *copy) : NULL;
    for (size_t i = 0; copy && i < request->count; i++)
        add_field(copy, request->fields[i]);
    return copy;
}

bool request_send(const marsim_request *request, const char *kind, int socket)
{
    const char **fields =
        request && !request->lacks_memory ? calloc(1 + request->count, sizeof *fields) : NULL;
    if (!fields) {
        errno = ENOMEM;
        return false;
    }
    fields[0] = kind;
    for (size_t i = 0; i < request->count; i++)
        fields[1 + i] = request->fields[i];
    const bool is_sent = protocol_send(socket, fields, 1 + request->count);
    free(fields);
    return is_sent;
}
