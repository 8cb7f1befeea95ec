/* Draws random neighbours of a mapping, and ranks them by the estimate. */
#pragma once

#include "mapping/search/best/local/moves.h"

enum { NEIGHBOURS_A_ROUND = 100 };

/* Draws by this perturbation, or by moves if it is NULL, and counts each draw as an evaluation. `score` is
 * the solution's own. Returns the distinct neighbours, the most promising first. */
selection_list draw_neighbours(const struct solution *solution, const struct score *score,
                               const enum perturbation *perturbation, struct arena *scratch);

/* Notes the selection in `seen`, and says whether it was new there. */
bool selection_is_unseen(const struct search *search, const struct selection *selection, struct table *seen,
                         struct arena *arena);
