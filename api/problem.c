/* A problem is its request and a list of idle helpers, each of which has loaded it. The lock is held only to
 * change that list. */
#include "api/problem.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/protocol.h"
#include "api/request.h"

struct marsim_problem {
    marsim_request *request;
    int folder; /* the working folder when it was made */
    atomic_int owners;
    pthread_mutex_t lock;
    struct helper *idle;
};

marsim_problem *marsim_problem_new(const marsim_request *request)
{
    marsim_problem *problem = malloc(sizeof *problem);
    if (problem)
        *problem = (marsim_problem){request_clone(request), open(".", O_PATH | O_DIRECTORY | O_CLOEXEC), 1,
                                    PTHREAD_MUTEX_INITIALIZER};
    return problem;
}

void problem_retain(marsim_problem *problem)
{
    problem->owners++;
}

static struct helper *take_idle(marsim_problem *problem)
{
    pthread_mutex_lock(&problem->lock);
    struct helper *helper = problem->idle;
    problem->idle = helper ? helper->next : NULL;
    pthread_mutex_unlock(&problem->lock);
    return helper;
}

struct helper *problem_take_helper(marsim_problem *problem)
{
    for (struct helper *helper = NULL; (helper = take_idle(problem)); helper_free(helper))
        if (helper_is_running(helper))
            return helper;
    return helper_start(PROBLEM_MESSAGE, problem->request, problem->folder);
}

void problem_return_helper(marsim_problem *problem, struct helper *helper)
{
    pthread_mutex_lock(&problem->lock);
    helper->next = problem->idle;
    problem->idle = helper;
    pthread_mutex_unlock(&problem->lock);
}

void marsim_problem_free(marsim_problem *problem)
{
    if (!problem || --problem->owners > 0)
        return;
    for (struct helper *helper = NULL; (helper = take_idle(problem));)
        helper_free(helper);
    marsim_request_free(problem->request);
    close(problem->folder);
    free(problem);
}
