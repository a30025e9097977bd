#ifndef WARPGRADE_RUBRIC_READER_H
#define WARPGRADE_RUBRIC_READER_H

// Nodes to values. A reader reports what is wrong and goes on with a harmless value, so that one pass finds
// every mistake. A NULL node is a key that was left out: it gives the default, and is no mistake.

#include "rubric/document.h"
#include "rubric/template.h"
#include "rubric/trial.h"

// What loading keeps, so that the checks can be read again at another seed.
struct rubric_origin {
    struct bytes text;
    const struct node *document;
    struct strings folders; // where the files that it names are looked for
    const char *answer;     // the file being graded, which is never one of those; may be NULL
    const char *solution_places;
    const struct known_file *files;
    const struct known_argument *arguments;
    bool uses_seed;
};

struct known_file {
    const char *name; // as the rubric spells it
    const char *path;
    bool is_folder;
    struct strings members; // of a folder: its files at any depth
    struct bytes content;
    const struct known_file *next;
};

// A buffer's argument that was given by name. A handout has no solution to look it up in.
struct known_argument {
    const struct node *node;
    uint32_t position;
    const struct known_argument *next;
};

enum {
    READER_MOST_ROWS = 256,      // of one matrix
    READER_MOST_TRIALS = 4096,   // in one rubric, as are the next two
    READER_MOST_LINES = 4000000, // that `each` writes
    READER_MOST_STEPS = 400000000,
};
#define READER_EXPANSION_LIMIT (256 * MIB)

struct reader {
    struct arena *arena;
    struct mistakes mistakes;
    struct rubric *rubric;
    struct rubric_origin *origin;
    struct variable *scope; // constants only
    struct variable *seed;
    bool provides_inputs; // a provided file calls warpgrade_input
    bool hidden;          // the check being read is
    size_t trials, lines, steps, file_bytes;
    size_t arena_allowance; // the part of the arena that is not from expanding
    bool exhausted;         // past one of those limits
};

// The keys of one kind of map. The JSON Schema has a definition of the same name.
struct keys {
    const char *name;
    const char *const *names; // ends with NULL
};
#define KEYS(name, ...)             \
    {                               \
        name, (const char *const[]) \
        {                           \
            __VA_ARGS__, NULL       \
        }                           \
    }

extern const struct keys rubric_keys, build_keys, limits_keys, check_keys, run_keys, content_keys,
    tolerance_keys, range_keys, pattern_keys, input_keys;
extern const struct check_kind *const check_kinds[]; // ends with NULL

// Reports a mistake at the node, and gives false.
bool reader_refuse(struct reader *reader, const struct node *node, const char *format, ...) PRINTF_LIKE(3);
void reader_refuse_inside(struct reader *reader, const struct node *node, struct expression_problem problem);
// "did you mean ...?", or the choices.
const char *reader_suggest(struct reader *reader, const char *word, const char *const *choices);
// Counts work towards the limits. False, with one mistake, once it is past them.
bool reader_spend(struct reader *reader, const struct node *node, size_t steps);

// False if it is no map. Each unknown key is a mistake too.
bool read_map(struct reader *reader, const struct node *node, const struct keys *keys);
bool keys_contain(const struct keys *keys, const char *name);
// As written. NULL if it is left out or is no text.
const char *read_text(struct reader *reader, const struct node *node);
struct strings read_texts(struct reader *reader, const struct node *node);
// With its holes filled. `data` is NULL where read_text's would be.
struct bytes read_template(struct reader *reader, const struct node *node,
                           enum template_strictness strictness);
const char *read_name(struct reader *reader, const struct node *node); // read_template's, not empty
bool node_flag(const struct node *node,
               bool *flag); // whether it is true or false, in any of YAML's spellings
bool read_flag(struct reader *reader, const struct node *node);
// One of `choices`, which end with NULL, as it is spelled there. NULL if it is left out or is none of them.
const char *read_choice(struct reader *reader, const struct node *node, const char *const *choices);
static inline bool word_is(const char *choice, const char *word)
{
    return choice && strcmp(choice, word) == 0;
}
// Whether it is `other` rather than `usual`, the default.
bool read_either(struct reader *reader, const struct node *node, const char *usual, const char *other);
const char *read_kernel(struct reader *reader, const struct node *node); // the default is "*"
// Reads `same_as`, and says whether the trial compares with the solution.
bool read_same_as(struct reader *reader, const struct node *node);
// A mistake at `node` if there is neither a solution nor its frozen results.
void reader_need_solution(struct reader *reader, const struct node *node);

// Numbers, which may be expressions.
const struct expression *read_expression(struct reader *reader, const struct node *node,
                                         struct variable *scope);
struct conditions read_conditions(struct reader *reader, const struct node *node, struct variable *scope);
double read_real(struct reader *reader, const struct node *node, double fallback); // not negative
double read_signed_real(struct reader *reader, const struct node *node, double fallback);
int64_t read_integer(struct reader *reader, const struct node *node, int64_t least, int64_t most);
struct range read_range(struct reader *reader, const struct node *node, struct range fallback);
void read_size3(struct reader *reader, const struct node *node, uint32_t size[3]);
struct statuses read_statuses(struct reader *reader, const struct node *node);
struct tolerance read_tolerance(struct reader *reader, const struct node *node);
void read_limits(struct reader *reader, const struct node *node, struct run_limits *limits);
// A scalar for part of a node's text, so that mistakes point into it.
const struct node *node_part(struct reader *reader, const struct node *node, size_t offset, size_t size);

struct patterns read_patterns(struct reader *reader, const struct node *node);

// Fills in the rubric's checks from its document, and notes whether they used the seed.
void read_checks(struct reader *reader, uint32_t seed);

// A name that ends in a point stands for NAME.x, NAME.y and NAME.z, in three slots. A table ends with {0}.
struct slot_name {
    const char *name;
    unsigned slot;
};

struct variable *variables_in_slots(struct arena *arena, struct variable *outer,
                                    const struct slot_name *names);

#endif
