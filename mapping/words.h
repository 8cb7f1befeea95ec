/* How a mapping's choices are spelt in its file. Each list is indexed by its enum and ends with NULL. */
#pragma once

extern const char *const reduction_words[];
extern const char *const gathering_words[];
extern const char *const residence_words[];
extern const char *const keeping_words[];
