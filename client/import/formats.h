/* Which importer reads an input. */
#pragma once

#include "client/import/import.h"

/* Both heed --format. */
const struct importer *formats_detect_file(struct input *input);
const struct importer *formats_detect_directory(struct input *directory);
