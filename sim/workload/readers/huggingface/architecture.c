/* The end of a class's name says which head the model has. The same ending means another head on an encoder,
 * an image model or a decoder, which their usual heads and inputs tell apart. */
#include "sim/workload/readers/huggingface/config.h"

/* `classes` is 0 where the configuration's labels give them. */
static const struct task {
    const char *names;
    enum transformer_head of_encoder, of_decoder;
    int64_t classes;
    bool is_pretraining;
    bool lacks_decoder_bias;
} tasks[] = {
    {"*ForCausalLM *LMHeadModel *ForConditionalGeneration *ForMaskedLM *ForPreTraining "
     "*ForMaskedImageModeling",
     HEAD_POOLER, HEAD_LOGITS, .is_pretraining = true},
    {"*ForSequenceClassification", HEAD_POOLED_CLASSES, HEAD_TOKEN_CLASSES, .lacks_decoder_bias = true},
    {"*ForTokenClassification", HEAD_TOKEN_CLASSES, HEAD_TOKEN_CLASSES},
    {"*ForQuestionAnswering", HEAD_TOKEN_CLASSES, HEAD_TOKEN_CLASSES, 2},
    {"*ForMultipleChoice", HEAD_POOLED_CLASSES, HEAD_TOKEN_CLASSES, 1},
    {"*ForNextSentencePrediction", HEAD_POOLED_CLASSES, HEAD_TOKEN_CLASSES, 2},
    {"*ForImageClassification", HEAD_CLASSES, HEAD_CLASSES},
    {"*Model", HEAD_POOLER, HEAD_NONE},
};

bool architecture_read(const char *name, struct transformer *model, struct translation *translation)
{
    const struct task *task = tasks;
    while (task < tasks + LENGTH(tasks) && !words_include(task->names, name))
        task++;
    /* Custom heads have names that end like that of a model without one. */
    if (task == tasks + LENGTH(tasks) || words_include("*RewardModel *HeadsModel", name))
        return FAIL_AT(translation->error, (struct place){translation->path},
                       "the head of the architecture \"%.80s\" is not known; name a standard one, remove "
                       "`architectures` for the family's usual head, or export the model to ONNX",
                       name);
    const bool is_encoder = model->head == HEAD_POOLER;
    if (is_encoder && task->is_pretraining)
        notes_add(&translation->notes, translation->arena,
                  "The head with which %.80s is pre-trained is left out. The encoder ends with its pooler.",
                  name);
    model->head = is_encoder ? task->of_encoder : task->of_decoder;
    model->classes = task->classes > 0 ? task->classes : model->classes;
    model->lacks_class_bias = !is_encoder && task->lacks_decoder_bias;
    return true;
}
