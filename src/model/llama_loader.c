/* llama.cpp lives in a module, so that whoever runs no local model neither needs it nor waits for it. */
#include <dlfcn.h>
#include <link.h>

#include "model/backend.h"
#include "model/processor.h"

#define MODULE "libquerygate-llama.so"

/* The folder of the program or shared library that this code is part of. */
static char *own_folder(void)
{
    Dl_info info;
    struct link_map *map = NULL;
    dladdr1(&qg_openai_backend, &info, (void **)&map, RTLD_DL_LINKMAP);
    g_autofree char *file =
        map && *map->l_name ? g_strdup(map->l_name) : g_file_read_link("/proc/self/exe", NULL);
    return g_path_get_dirname(file ? file : "/");
}

static char *find_module(void)
{
    g_autofree char *folder = own_folder();
    const char *const places[] = {".", "../lib/querygate", "../querygate"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(folder, places[i], MODULE, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* A llama.cpp built for another processor would end the process, perhaps while it is being loaded. */
static qg_status check_processor(const char *module, qg_error *err)
{
    g_autofree char *folder = g_path_get_dirname(module);
    g_autofree char *path = g_build_filename(folder, "llama-needs", NULL);
    g_autofree char *needs = NULL;
    if (!g_file_get_contents(path, &needs, NULL, NULL))
        return QG_OK;
    g_auto(GStrv) flags = g_strsplit(g_strstrip(needs), " ", -1);
    g_auto(GStrv) present = qg_processor_flags();
    for (char **flag = flags; *present && *flag; flag++) {
        if (!g_strv_contains((const char *const *)present, *flag)) {
            qg_fail(err, QG_UNAVAILABLE, "model_unavailable",
                    "cannot run a local model: this llama.cpp needs %s, which this processor lacks", *flag);
            return qg_hint(err, "Build querygate on this machine, or give the model's `url` instead.");
        }
    }
    return QG_OK;
}

qg_status qg_load_llama_backend(const qg_backend **out, qg_error *err)
{
    g_autofree char *path = find_module();
    if (path)
        QG_TRY(check_processor(path, err));
    void *module = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL) : NULL;
    *out = module ? dlsym(module, "qg_llama_backend") : NULL;
    if (*out)
        return QG_OK;
    qg_fail(err, QG_UNAVAILABLE, "model_unavailable", "cannot run a local model: %s",
            path ? dlerror() : "this querygate was built without llama.cpp");
    return qg_hint(err, "Run scripts/get-llama and build again, or give the model's `url` instead.");
}
