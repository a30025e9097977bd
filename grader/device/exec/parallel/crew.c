#include "device/exec/parallel/crew.h"

#include <pthread.h>
#include <signal.h>

struct crew {
    pthread_mutex_t lock;
    pthread_cond_t called, finished;
    pthread_t *threads;
    unsigned thread_count;
    crew_task *task;
    void *context;
    unsigned joined, wanted; // members of this task
    unsigned working;        // threads
    bool dismissed;
};

static void *serve(void *context)
{
    struct crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    while (!crew->dismissed) {
        if (crew->joined >= crew->wanted) {
            pthread_cond_wait(&crew->called, &crew->lock);
            continue;
        }
        unsigned member = crew->joined++;
        crew->working++;
        pthread_mutex_unlock(&crew->lock);
        crew->task(crew->context, member);
        pthread_mutex_lock(&crew->lock);
        crew->wanted = 0;
        if (--crew->working == 0)
            pthread_cond_signal(&crew->finished);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

static void dismiss(void *context)
{
    struct crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    crew->dismissed = true;
    pthread_cond_broadcast(&crew->called);
    pthread_mutex_unlock(&crew->lock);
    for (unsigned i = 0; i < crew->thread_count; i++)
        pthread_join(crew->threads[i], NULL);
}

struct crew *crew_new(struct arena *arena, unsigned size)
{
    struct crew *crew = ARENA_NEW(arena, struct crew);
    *crew = (struct crew){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER,
                          .threads = ARENA_ARRAY(arena, pthread_t, size)};
    // Signals are meant for the server's thread.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (crew_size(crew) < size &&
           pthread_create(&crew->threads[crew->thread_count], NULL, serve, crew) == 0)
        crew->thread_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    arena_defer(arena, dismiss, crew);
    return crew;
}

unsigned crew_size(const struct crew *crew)
{
    return crew->thread_count + 1;
}

void crew_run(struct crew *crew, unsigned most, crew_task *task, void *context)
{
    pthread_mutex_lock(&crew->lock);
    crew->task = task;
    crew->context = context;
    crew->joined = 1;
    crew->wanted = most;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->called);

    task(context, 0);

    pthread_mutex_lock(&crew->lock);
    crew->wanted = 0;
    while (crew->working)
        pthread_cond_wait(&crew->finished, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}
