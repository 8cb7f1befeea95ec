/* The library's request becomes a command line, so that it is checked and run exactly as one. The report that
 * the command would have printed goes back, as JSON and as text. */
#include "cli/serve.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "api/protocol.h"
#include "cli/evaluator.h"
#include "sim/io/setting_json.h"
#include "study/printable.h"
#include "study/report/formats/formats.h"
#include "study/summary.h"
#include "study/version.h"

typedef LIST(char *) word_list;

static const char *report_text(const struct report *report)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&bytes, &size);
    if (stream) {
        text_print(report, stream);
        fclose(stream);
    }
    const char *text = arena_text(report->arena, bytes ? bytes : "");
    free(bytes);
    return text;
}

/* A message may have several lines. */
static const char *printable_lines(const char *text, struct arena *arena)
{
    name_list lines = {0};
    for (char *rest = arena_text(arena, text); rest;)
        PUSH(arena, &lines, text_printable(strsep(&rest, "\n"), arena));
    return names_join(lines, "\n", arena);
}

/* `error` is NULL on success. */
static void send_end(const struct report *report, const struct error *error)
{
    struct arena *arena = report->arena;
    const bool has_text = report->paragraphs.count > 0 || report->notes.count > 0;
    const char *const fields[END_FIELDS] = {
        END_MESSAGE,
        [END_STATUS] = arena_printf(arena, "%d", error ? (int)error->kind : 0),
        [END_ERROR] = error ? printable_lines(request_spell_error(error, arena), arena) : "",
        [END_FILE] = error ? request_spell(error->file, arena) : "",
        [END_LINE] = arena_printf(arena, "%d", error ? error->line : 0),
        [END_JSON] = !error || has_text ? json_line(json_of(report->data), arena) : "",
        [END_TEXT] = has_text ? report_text(report) : "",
    };
    protocol_send(HELPER_SOCKET, fields, END_FIELDS);
}

/* The second JSON of one key is "<platform 2>". */
static const char *add_document(document_list *documents, const char *key, const char *json,
                                struct arena *arena)
{
    int number = 1;
    EACH (earlier, *documents)
        number += strcmp(earlier->key, key) == 0;
    const char *name =
        number == 1 ? arena_printf(arena, "<%s>", key) : arena_printf(arena, "<%s %d>", key, number);
    PUSH(arena, documents, (struct document){key, name, json});
    return name;
}

static char *word_of(const char *const *option, document_list *documents, struct arena *arena)
{
    char *flag = arena_printf(arena, "--%s", option[OPTION_KEY]);
    for (char *letter = flag; (letter = strchr(letter, '_'));)
        *letter = '-';
    if (strcmp(option[OPTION_FORM], FORM_SWITCH) == 0)
        return flag;
    const bool is_json = strcmp(option[OPTION_FORM], FORM_JSON) == 0;
    return arena_printf(arena, "%s=%s", flag,
                        is_json ? add_document(documents, option[OPTION_KEY], option[OPTION_VALUE], arena)
                                : option[OPTION_VALUE]);
}

/* The operands come last, after "--". */
static word_list words_of(const struct protocol_message *message, bool is_problem, document_list *documents,
                          struct arena *arena)
{
    word_list words = {0};
    name_list operands = {0};
    PUSH(arena, &words, arena_text(arena, message->fields[REQUEST_COMMAND]));
    if (is_problem)
        PUSH(arena, &words, arena_text(arena, "--mapping=-"));
    for (size_t i = REQUEST_OPTIONS; i < message->count; i += OPTION_FIELDS) {
        const char *const *option = &message->fields[i];
        if (strcmp(option[OPTION_FORM], FORM_OPERAND) == 0)
            PUSH(arena, &operands, option[OPTION_VALUE]);
        else
            PUSH(arena, &words, word_of(option, documents, arena));
    }
    PUSH(arena, &words, arena_text(arena, "--"));
    EACH (operand, operands)
        PUSH(arena, &words, arena_text(arena, *operand));
    return words;
}

static bool check_documents(const struct request *request, struct error *error)
{
    EACH (document, request->documents)
        EACH (value, request->values)
            if (!value->key->takes_json && strcmp(value->text, document->name) == 0)
                return FAIL(error, ERROR_INPUT,
                            OPTION("%s") " cannot be a dict or JSON; give its text, or the path of a file",
                            value->key->name);
    return true;
}

/* Returns NULL on failure. */
static const struct command *read_call(const struct protocol_message *message, bool is_problem,
                                       struct call *call, struct error *error)
{
    document_list documents = {0};
    const word_list words = words_of(message, is_problem, &documents, call->arena);
    const struct command *command = command_find(words.items[0], call->arena, error);
    if (command && is_problem && command != &simulate_command) {
        error_set(error, ERROR_INPUT, "a problem takes a request of simulate, not of %s", words.items[0]);
        return NULL;
    }
    if (!command ||
        !arguments_parse(&command->syntax, words.count, words.items, &call->request, call->arena, error))
        return NULL;
    call->request.documents = documents;
    return check_documents(&call->request, error) ? command : NULL;
}

/* `mapping` is JSON, a path, or "" to ask only for the problem's notes. */
static void answer_mapping(struct evaluator *evaluator, const char *mapping, struct arena *scratch)
{
    struct report *answer = report_create(true, scratch);
    struct error error = {0};
    if (!*mapping) {
        report_notes(answer, problem_notes(&evaluator->plain, scratch));
        send_end(answer, NULL);
        return;
    }
    const struct setting *settings = mapping[strspn(mapping, " \t\r\n")] == '{'
                                         ? setting_read_document(mapping, "<mapping>", scratch, &error)
                                         : setting_read_file_or_json(mapping, scratch, &error);
    send_end(answer, evaluator_answer(evaluator, settings, answer, &error) ? NULL : &error);
}

static bool serve_problem(struct call *call, struct error *error)
{
    struct evaluator evaluator;
    if (!evaluator_open(&evaluator, call, error))
        return false;
    struct arena scratch = {0};
    for (struct protocol_message *message = NULL; (message = protocol_receive(HELPER_SOCKET));
         free(message)) {
        answer_mapping(&evaluator, message->fields[0], &scratch);
        arena_clear(&scratch);
    }
    arena_free(&scratch);
    return true;
}

static bool serve_request(const struct protocol_message *message, struct call *call, struct error *error)
{
    const bool is_problem = strcmp(message->fields[0], PROBLEM_MESSAGE) == 0;
    const struct command *command = read_call(message, is_problem, call, error);
    return command && (is_problem ? serve_problem(call, error) : command_run(command, call, error));
}

void serve_library(const char *version)
{
    fcntl(HELPER_SOCKET, F_SETFD, FD_CLOEXEC);
    struct protocol_message *message = protocol_receive(HELPER_SOCKET);
    if (!message)
        return;
    struct arena arena = {0};
    struct error error = {0};
    struct call call = {.report = report_create(true, &arena), .arena = &arena, .is_for_library = true};
    const bool is_done = strcmp(version, MARSIM_VERSION) == 0
                             ? serve_request(message, &call, &error)
                             : FAIL(&error, ERROR_SYSTEM,
                                    "the library is of marsim %s, and its helper of " MARSIM_VERSION
                                    "; start your program again",
                                    version);
    send_end(call.report, is_done ? NULL : &error);
    arena_free(&arena);
    free(message);
}
