/* querygate._native: the public C API, called without the GIL. The Python modules give it its shape. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <time.h>
#include <unistd.h>

#include "querygate/querygate.h"

static const char engine_capsule[] = "querygate.engine";

typedef qg_status (*pipeline)(qg_answer **out, qg_engine *engine, const qg_request *request, qg_error *err);

static PyObject *raise_error(const qg_error *err)
{
    PyObject *errors = PyImport_ImportModule("querygate.errors");
    PyObject *error = errors ? PyObject_CallMethod(errors, "from_status", "isssi", (int)err->status,
                                                   err->code, err->message, err->hint, err->position)
                             : NULL;
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_XDECREF(errors);
    return NULL;
}

/* A model's threads and connections do not survive a fork, so a capsule notes which process has used them. */
static bool has_foreign_model(PyObject *capsule)
{
    intptr_t owner = (intptr_t)PyCapsule_GetContext(capsule);
    return owner && owner != getpid();
}

static bool claim_model(PyObject *capsule)
{
    static const qg_error forked = {QG_INVALID, -1, "forked", "another process has used this engine's model",
                                    "Open an engine after the fork."};
    if (has_foreign_model(capsule))
        return raise_error(&forked) != NULL;
    return PyCapsule_SetContext(capsule, (void *)(intptr_t)getpid()) == 0;
}

/* Every call holds a reference to the capsule, so an engine is never freed while one is running. */
static void free_engine(PyObject *capsule)
{
    if (has_foreign_model(capsule))
        return;
    qg_engine *engine = PyCapsule_GetPointer(capsule, engine_capsule);
    PyThreadState *thread = PyEval_SaveThread();
    qg_engine_free(engine);
    PyEval_RestoreThread(thread);
}

static int to_engine(PyObject *capsule, void *out)
{
    return (*(qg_engine **)out = PyCapsule_GetPointer(capsule, engine_capsule)) != NULL;
}

/* One call's arguments. Their text is borrowed from immutable objects, so it is safe without the GIL. */
typedef struct {
    qg_engine *engine;
    qg_request request;
    PyObject *on_event;
} call;

static void clear_call(call *arguments)
{
    PyMem_Free((void *)arguments->request.caller.groups);
}

static bool read_call(call *out, PyObject *arguments)
{
    qg_caller *caller = &out->request.caller;
    PyObject *groups = NULL;
    if (!PyArg_ParseTuple(arguments, "O&yzzO!z|zO", to_engine, &out->engine, &out->request.text,
                          &caller->tenant, &caller->user, &PyTuple_Type, &groups, &caller->time_zone,
                          &out->request.follows, &out->on_event))
        return false;
    caller->group_count = (size_t)PyTuple_Size(groups);
    const char **names = PyMem_Malloc(sizeof *names * caller->group_count);
    caller->groups = names;
    if (!names)
        return PyErr_NoMemory() != NULL;
    for (size_t i = 0; i < caller->group_count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(groups, (Py_ssize_t)i), "s", &names[i]))
            return false;
    return true;
}

/* Lets a running request call back into Python. An exception there cancels it, and is raised afterwards. */
typedef struct {
    PyThreadState *thread;
    PyObject *on_event;
    bool has_raised;
    double signals_checked_at;
} watcher;

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void forward_event(void *data, const char *event, const char *json)
{
    watcher *watch = data;
    if (watch->has_raised)
        return;
    PyEval_RestoreThread(watch->thread);
    PyObject *result = PyObject_CallFunction(watch->on_event, "ss", event, json);
    watch->has_raised = !result;
    Py_XDECREF(result);
    watch->thread = PyEval_SaveThread();
}

/* Ctrl-C. Taking the GIL can mean a wait, so a short request never does. */
static bool is_interrupted(void *data)
{
    watcher *watch = data;
    if (watch->has_raised || now_seconds() - watch->signals_checked_at < 0.05)
        return watch->has_raised;
    PyEval_RestoreThread(watch->thread);
    watch->has_raised = PyErr_CheckSignals() != 0;
    watch->thread = PyEval_SaveThread();
    watch->signals_checked_at = now_seconds();
    return watch->has_raised;
}

static PyObject *answer_with(pipeline function, PyObject *arguments)
{
    __attribute__((cleanup(clear_call))) call given = {.on_event = Py_None};
    if (!read_call(&given, arguments) || (function != qg_run && !claim_model(PyTuple_GetItem(arguments, 0))))
        return NULL;
    watcher watch = {.on_event = given.on_event, .signals_checked_at = now_seconds()};
    qg_observer observer = {given.on_event == Py_None ? NULL : forward_event, is_interrupted, &watch};
    given.request.observer = &observer;
    qg_answer *answer = NULL;
    qg_error err;

    watch.thread = PyEval_SaveThread();
    qg_status status = function(&answer, given.engine, &given.request, &err);
    char *json = status == QG_OK ? qg_answer_json(answer, true) : NULL;
    qg_answer_free(answer);
    PyEval_RestoreThread(watch.thread);

    PyObject *result = NULL;
    if (!watch.has_raised)
        result = status == QG_OK ? PyUnicode_FromString(json) : raise_error(&err);
    qg_free(json);
    return result;
}

#define DEFINE_PIPELINE(name)                                               \
    static PyObject *name(PyObject *Py_UNUSED(module), PyObject *arguments) \
    {                                                                       \
        return answer_with(qg_##name, arguments);                           \
    }
DEFINE_PIPELINE(run)
DEFINE_PIPELINE(ask)
DEFINE_PIPELINE(rewrite)
DEFINE_PIPELINE(search)

static PyObject *check(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    __attribute__((cleanup(clear_call))) call given = {0};
    if (!read_call(&given, arguments))
        return NULL;
    qg_scoped *scoped = NULL;
    qg_error err;
    PyThreadState *thread = PyEval_SaveThread();
    qg_status status = qg_check(&scoped, given.engine, &given.request, &err);
    PyEval_RestoreThread(thread);
    if (status != QG_OK)
        return raise_error(&err);
    PyObject *result =
        Py_BuildValue("sO", qg_scoped_sql(scoped), qg_scoped_no_access(scoped) ? Py_True : Py_False);
    qg_scoped_free(scoped);
    return result;
}

static PyObject *open_engine(PyObject *Py_UNUSED(module), PyObject *path)
{
    const char *bytes = NULL;
    if (path != Py_None && !PyArg_Parse(path, "y", &bytes))
        return NULL;
    qg_engine *engine = NULL;
    qg_error err;
    PyThreadState *thread = PyEval_SaveThread();
    qg_status status = qg_engine_open(&engine, bytes, &err);
    PyEval_RestoreThread(thread);
    return status == QG_OK ? PyCapsule_New(engine, engine_capsule, free_engine) : raise_error(&err);
}

static PyObject *reload(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    qg_engine *engine = NULL;
    if (!to_engine(capsule, &engine))
        return NULL;
    qg_error err;
    PyThreadState *thread = PyEval_SaveThread();
    qg_status status = qg_engine_reload(engine, &err);
    PyEval_RestoreThread(thread);
    return status == QG_OK ? Py_NewRef(Py_None) : raise_error(&err);
}

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    return PyUnicode_FromString(qg_version());
}

static PyMethodDef methods[] = {{"open", open_engine, METH_O, NULL},
                                {"reload", reload, METH_O, NULL},
                                {"check", check, METH_VARARGS, NULL},
                                {"run", run, METH_VARARGS, NULL},
                                {"ask", ask, METH_VARARGS, NULL},
                                {"rewrite", rewrite, METH_VARARGS, NULL},
                                {"search", search, METH_VARARGS, NULL},
                                {"version", version, METH_NOARGS, NULL},
                                {NULL, NULL, 0, NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "querygate._native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void)
{
    return PyModuleDef_Init(&definition);
}
