#ifndef WARPGRADE_BASE_INSTALL_H
#define WARPGRADE_BASE_INSTALL_H

// Where warpgrade's own files are, found from the running program: in a checkout or under a prefix.

#include "base/arena.h"

#define WARPGRADE_VERSION "0.1.0"

#define INSTALL_DEVICE "warpgrade-device"
#define INSTALL_STANDIN "libwarpgrade-standin.so"
#define INSTALL_RECORDER "libwarpgrade-recorder.so"

// A hash of the source that this build was made from. Whatever is kept for reuse is filed under it.
const char *install_build_id(void);

const char *install_program(struct arena *arena);
// Holds the three files above and nothing secret, so confined processes may read it.
const char *install_library_folder(struct arena *arena);
// The checkout, or PREFIX/share/warpgrade: holds the bundled course's exercises/, solutions/ and rubrics/.
const char *install_data_folder(struct arena *arena);
// XDG_CACHE_HOME/warpgrade and XDG_STATE_HOME/warpgrade, which may not exist yet. NULL without a home.
const char *install_cache_folder(struct arena *arena);
const char *install_state_folder(struct arena *arena);

#endif
