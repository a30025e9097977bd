#ifndef WARPGRADE_INTAKE_ENCODINGS_H
#define WARPGRADE_INTAKE_ENCODINGS_H

// Zips made on Windows, and spreadsheets saved there, use the machine's code page and do not say which. This
// is what one batch knows about the code pages of its file names and tables.

#include "base/text.h"

struct encodings {
    struct arena *arena; // for `used` and `warnings`
    const char *given;   // by --encoding; may be NULL
    // An output folder keeps its students' names: of the encodings that its last run used, the one that
    // spells most of that run's names is used again.
    struct strings earlier, earlier_names;
    struct strings used, warnings;
};

// text_to_utf8, with a warning about `what` ("roster.csv") unless the encoding is certain.
struct utf8_text encodings_read(struct arena *arena, struct encodings *encodings, struct bytes saved,
                                const char *what);
// The code pages that version 0.1.0 chose from, without recording its choice.
struct strings encodings_of_first_release(void);

#endif
