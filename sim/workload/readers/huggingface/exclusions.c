/* A quantisation lists the modules that it leaves out, by their names in PyTorch, by wildcards, or by regular
 * expressions after "re:". Each of our products stands for one such module, named as in Llama. A pattern that
 * matches none of them is named in a note, unless it is for a module that is never quantised here. */
#include <fnmatch.h>
#include <regex.h>
#include <string.h>

#include "sim/base/text.h"
#include "sim/workload/readers/huggingface/config.h"

/* A match of a regular expression costs as much as this many of a name. */
enum { MOST_MATCHES = 10000000, EXPRESSION_COST = 100, LONGEST_PATTERN = 200, MOST_WILDCARDS = 4 };

struct module {
    const char *name; /* with a dot at each end */
    unsigned *wide_parts;
    enum block_part part;
};

typedef LIST(struct module) module_list;

static module_list list_modules(const struct family *family, const struct transformer *model,
                                struct transformer_block *blocks, struct module head, struct arena *arena)
{
    const char *ffn = family->ffn_module ? family->ffn_module : "mlp";
    const bool is_latent = model->latent.kv_rank > 0;
    const char *const names[PART_COUNT][2] = {
        [PART_QKV] = {"self_attn", is_latent ? "kv_b_proj" : "q_proj"},
        [PART_OUT] = {"self_attn", "o_proj"},
        [PART_UP] = {ffn, "up_proj"},
        [PART_DOWN] = {ffn, "down_proj"},
        [PART_SHARED] = {ffn, is_latent ? "shared_experts.up_proj" : "shared_expert.up_proj"},
        [PART_EXPERTS] = {ffn, "experts.0.up_proj"},
    };
    module_list modules = {0};
    PUSH(arena, &modules, head);
    for (int layer = 0; layer < model->layers; layer++)
        for (enum block_part part = 0; part < PART_COUNT; part++)
            PUSH(arena, &modules,
                 (struct module){
                     arena_printf(arena, ".model.layers.%d.%s.%s.", layer, names[part][0], names[part][1]),
                     &blocks[layer].wide_parts, part});
    return modules;
}

/* Drops the prefix of a nested model, and turns Python's \d and (?: into POSIX's. */
static const char *normalised(const char *pattern, struct arena *arena)
{
    text_builder text = {0};
    while (*pattern) {
        if (text_skip(&pattern, "\\d"))
            text_add(&text, arena, "[0-9]");
        else if (text_skip(&pattern, "(?:"))
            text_add(&text, arena, "(");
        else if (!text_skip(&pattern, "language_model.") && !text_skip(&pattern, "language_model\\."))
            text_add_bytes(&text, arena, pattern++, 1);
    }
    return text_finish(&text, arena);
}

/* Counted repeats, back-references and many wildcards can take very long to match. */
static bool is_quick(const char *pattern)
{
    int wildcards = 0;
    for (const char *at = pattern; *at; at++) {
        wildcards += *at == '*' || *at == '+';
        if (*at == '{' || (*at == '\\' && text_count_digits(at + 1) > 0))
            return false;
    }
    return wildcards <= MOST_WILDCARDS && strlen(pattern) <= LONGEST_PATTERN;
}

/* Marks the modules that match, and says whether any did. */
static bool mark(const char *pattern, module_list modules, struct arena *scratch)
{
    regex_t expression;
    const bool is_expression = text_skip(&pattern, "re:");
    if (!is_quick(pattern) || (is_expression && regcomp(&expression, arena_printf(scratch, "^(%s)", pattern),
                                                        REG_EXTENDED | REG_NOSUB) != 0))
        return false;
    const bool has_wildcards = strpbrk(pattern, "*?[") != NULL;
    const char *dotted = arena_printf(scratch, has_wildcards ? "*.%s.*" : ".%s.", pattern);
    bool has_matched = false;
    EACH (module, modules) {
        const char *name = module->name;
        const bool matches =
            is_expression
                ? regexec(&expression, arena_printf(scratch, "%.*s", (int)strlen(name) - 2, name + 1), 0,
                          NULL, 0) == 0
            : has_wildcards ? fnmatch(dotted, name, 0) == 0
                            : strstr(name, dotted) != NULL;
        *module->wide_parts |= (unsigned)matches << module->part;
        has_matched = has_matched || matches;
    }
    if (is_expression)
        regfree(&expression);
    return has_matched;
}

/* Routers, norms, tables and towers are never quantised here. The other products go with one that is listed.
 */
static bool is_expected_to_miss(const char *pattern)
{
    static const char *const parts[] = {"gate",      "router",  "norm",         "embed", "vis",
                                        "projector", "k_proj",  "v_proj",       "q_a_",  "q_b_",
                                        "kv_a_",     "experts", "shared_expert"};
    for (int i = 0; i < LENGTH(parts); i++)
        if (strstr(pattern, parts[i]))
            return true;
    return false;
}

bool exclusions_read(const json_t *json, const struct family *family, struct transformer *model,
                     struct transformer_block *blocks, struct translation *translation)
{
    if (json_array_size(json) == 0)
        return true;
    struct arena arena = {0};
    struct arena scratch = {0};
    unsigned wide_head = 0;
    const module_list modules =
        list_modules(family, model, blocks, (struct module){".lm_head.", &wide_head}, &arena);
    struct unused unused = {0};
    int64_t matches = 0;
    for (size_t i = 0; i < json_array_size(json) && matches <= MOST_MATCHES; i++) {
        const char *pattern = json_string_value(json_array_get(json, i));
        if (pattern && !mark(normalised(pattern, &scratch), modules, &scratch) &&
            !is_expected_to_miss(pattern))
            unused_add(&unused, pattern, translation->arena);
        matches += (int64_t)(modules.count + EXPRESSION_COST) *
                   (pattern && strpbrk(pattern, ":*?[") ? EXPRESSION_COST : 1);
        arena_clear(&scratch);
    }
    arena_free(&scratch);
    arena_free(&arena);
    model->quantisation.has_head &= wide_head == 0;
    notes_add_unused(&translation->notes, translation->path, "unquantised module", &unused,
                     translation->arena);
    return matches <= MOST_MATCHES ||
           FAIL_AT(
               translation->error, (struct place){translation->path},
               "the quantisation leaves out too many modules to follow; give the weights' type with " OPTION(
                   "weight_dtype"));
}
