/* Runs a fuzz target on each seed in a file. A line of %% stands between seeds. */
#include "fuzz.h"

int main(int argc, char **argv)
{
    g_autofree char *text = NULL;
    REQUIRE(argc == 2 && g_file_get_contents(argv[1], &text, NULL, NULL));
    g_auto(GStrv) seeds = g_strsplit(text, "\n%%\n", -1);
    REQUIRE(g_strv_length(seeds) > 1);
    for (char **seed = seeds; *seed; seed++)
        LLVMFuzzerTestOneInput((const uint8_t *)*seed, strlen(*seed));
    return 0;
}
