#include "grade/gpu_queue.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void close_queue(void *descriptor)
{
    descriptor_close(descriptor);
}

// Whoever else could open it could hold it for ever.
static bool is_private(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IRWXG | S_IRWXO));
}

int gpu_queue_open(struct arena *arena, const char *folder)
{
    int *queue = ARENA_NEW(arena, int);
    *queue = open(path_join(arena, folder, arena_printf(arena, ".warpgrade-gpu-queue-%u", geteuid())),
                  O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (!is_private(*queue)) {
        descriptor_close(queue);
        *queue = memfd_create("gpu-queue", MFD_CLOEXEC);
    }
    arena_defer(arena, close_queue, queue);
    return *queue;
}

// Each GPU has a byte for its door and then one for each place. Whoever wants a GPU alone holds the door, so
// that no more come in while those inside finish.
static struct flock bytes_of_gpu(const struct gpu *gpu, size_t first, size_t count)
{
    return (struct flock){.l_type = F_WRLCK,
                          .l_start = (off_t)((size_t)gpu->identity * (1 + GPU_QUEUE_PLACES) + first),
                          .l_len = (off_t)count};
}

static bool take(int queue, struct flock lock)
{
    return fcntl(queue, F_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

static bool is_door_open(int queue, const struct gpu *gpu)
{
    struct flock door = bytes_of_gpu(gpu, 0, 1);
    return fcntl(queue, F_GETLK, &door) != 0 || door.l_type == F_UNLCK;
}

// A lock can be waited for only by its number, and any free one will do, so callers poll.
static void wait_a_little(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

const struct gpu *gpu_queue_enter(int queue, const struct gpu *gpus, size_t count)
{
    for (;; wait_a_little())
        for (size_t place = 1; place <= GPU_QUEUE_PLACES; place++)
            for (const struct gpu *gpu = gpus; gpu < gpus + count; gpu++)
                if (is_door_open(queue, gpu) && take(queue, bytes_of_gpu(gpu, place, 1)))
                    return gpu;
}

const struct gpu *gpu_queue_enter_alone(int queue, const struct gpu *gpus, size_t count)
{
    for (;; wait_a_little()) {
        for (const struct gpu *gpu = gpus; gpu < gpus + count; gpu++) {
            if (!take(queue, bytes_of_gpu(gpu, 0, 1)))
                continue;
            while (!take(queue, bytes_of_gpu(gpu, 1, GPU_QUEUE_PLACES)))
                wait_a_little();
            return gpu;
        }
    }
}

void gpu_queue_leave(int queue)
{
    fcntl(queue, F_SETLK, &(struct flock){.l_type = F_UNLCK});
}
