#ifndef WARPGRADE_CHECK_JUDGE_H
#define WARPGRADE_CHECK_JUDGE_H

// A trial and what was observed, to a verdict with its explanation. Nothing here starts a process, reads a
// file or asks which device ran.

#include "model/result.h"
#include "rubric/trial.h"

struct evidence {
    const struct rubric *rubric;
    const struct submission *submission;
    const struct check_kind *kind;
    const struct trial *trial;
    const struct observation *seen;
    const struct observation *solution; // NULL unless the trial needs it
    const struct statuses *statuses;    // besides 0, that the rubric expects of this run
    const struct observation *inside;   // the same run on a device that reports findings; may be `seen`
    bool idle; // the kernels did nothing, so a pass says that the result came from elsewhere
    const struct speed_figures *measured; // of a timed trial, once all of its rounds have been right
};

struct judgement {
    enum verdict verdict;
    struct explanation why;
    const char *mistake;    // free of what differs between two students who make it, such as line numbers
    bool diagnosed;         // the cause is known, so the rubric's hint, which guesses at it, is left out
    bool saw_no_launch;     // in a run that ended well
    bool only_lacks_launch; // which another row of the check may make up for
    bool may_be_cleared;    // with idle kernels, its array holds one byte throughout
    double credit;          // the share of the points, below 1, that a failure still earns
    struct speed_figures speed;
    // The first wrong element of a buffer. Its address is 0 if that is not known.
    uint64_t wrong_address;
    size_t wrong_size;
    const char *wrong_name; // "c[17]"
};

// Whether the run ended well enough to be read. It needs no solution, so ask this before running one.
struct judgement judge_run(struct arena *arena, const struct evidence *evidence);
// All of it, with judge_run's part.
struct judgement judge_trial(struct arena *arena, const struct evidence *evidence);
// With secret inputs any is, since the program's own test of its result must then fail.
bool status_is_expected(const struct evidence *evidence, int status);
// Whether some check asks for a refused launch, which is then no fault.
bool rubric_expects_refusal(const struct rubric *rubric);

#endif
