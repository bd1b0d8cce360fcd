/* Links two bundles, and prints what each makes of the image on standard input. */
#include <stdio.h>
#include <stdlib.h>

#include "native.h"
#include "portable.h"

static void *load(const char *file, size_t size)
{
    void *weights = aligned_alloc(64, (size + 63) / 64 * 64);
    FILE *stream = fopen(file, "rb");
    if (!stream || !fread(weights, size, 1, stream) || fgetc(stream) != EOF)
        exit(2);
    return weights;
}

int main(void)
{
    static float image[NATIVE_IN_IMAGE_ELEMENTS], out[2][NATIVE_OUT_PROBABILITIES_ELEMENTS];
    void *native = load(NATIVE_WEIGHTS_FILE, NATIVE_WEIGHTS_BYTES);
    void *portable = load(PORTABLE_WEIGHTS_FILE, PORTABLE_WEIGHTS_BYTES);
    char *arena = aligned_alloc(NATIVE_ALIGNMENT, NATIVE_ARENA_BYTES + PORTABLE_ARENA_BYTES);
    if (!fread(image, sizeof image, 1, stdin))
        return 2;
    if (native_run(image, out[0], native, arena) || portable_run(image, out[1], portable, arena))
        return 1;
    fwrite(out, sizeof out, 1, stdout);
    fputs(native_error(native_run(image, out[0], native, arena + 4)), stderr);
    return 0;
}
