/* Each kernel against ggml's own operation, on random numbers. */
#include <ggml-backend.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>

#include "model/llama/kernels/nodes.h"
#include "model/llama/kernels/sets.h"
#include "unit.h"

enum { THREADS = 3, POOL = 160, SKIPPED = 77 };

static struct ggml_context *memory;
static ggml_backend_t processor;
static const qg_kernel_set *kernels;

static int set_up(void **state)
{
    (void)state;
    g_random_set_seed(1);
    memory = ggml_init((struct ggml_init_params){.mem_size = 256 << 20});
    if (ggml_backend_dev_count() == 0)
        ggml_backend_load_all();
    processor = ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, NULL);
    return processor ? 0 : -1;
}

static int tear_down(void **state)
{
    (void)state;
    ggml_backend_free(processor);
    ggml_free(memory);
    return 0;
}

/* Its size varies along each row, so that no two scales of a block are alike. */
static struct ggml_tensor *random_tensor(enum ggml_type type, int64_t width, int64_t rows, int64_t planes,
                                         int64_t slices)
{
    struct ggml_tensor *tensor = ggml_new_tensor_4d(memory, type, width, rows, planes, slices);
    g_autofree float *values = g_new(float, ggml_nelements(tensor));
    double size = 1;
    for (int64_t i = 0; i < ggml_nelements(tensor); i++) {
        size = i % 16 ? size : g_random_double_range(0.1, 2);
        values[i] = (float)(size * g_random_double_range(-1, 1));
    }
    ggml_quantize_chunk(type, values, tensor->data, 0, ggml_nrows(tensor), width, NULL);
    return tensor;
}

/* Returns what ggml makes of the node, and spoils the node's own copy. */
static float *expected_of(struct ggml_tensor *node)
{
    struct ggml_cgraph *graph = ggml_new_graph(memory);
    ggml_build_forward_expand(graph, node);
    assert_int_equal(ggml_backend_graph_compute(processor, graph), GGML_STATUS_SUCCESS);
    float *expected = g_memdup2(node->data, ggml_nbytes(node));
    memset(node->data, 0xff, ggml_nbytes(node));
    return expected;
}

static void run(ggml_custom_op_t kernel, struct ggml_tensor *node, void *data)
{
    for (int thread = 0; thread < THREADS; thread++)
        kernel(node, thread, THREADS, data);
}

static void assert_near(const struct ggml_tensor *node, const float *expected, float tolerance)
{
    const float *given = node->data;
    for (int64_t i = 0; i < ggml_nelements(node); i++)
        if (!(fabsf(given[i] - expected[i]) <= tolerance))
            fail_msg("value %d is %g, not %g", (int)i, given[i], expected[i]);
}

static void check_product(struct ggml_tensor *weights, struct ggml_tensor *inputs, float tolerance)
{
    struct ggml_tensor *node = ggml_mul_mat(memory, weights, inputs);
    g_autofree float *expected = expected_of(node);
    assert_true(qg_can_multiply(node));
    run(kernels->multiply, node, NULL);
    assert_near(node, expected, tolerance);
}

static const enum ggml_type TYPES[] = {GGML_TYPE_Q4_K, GGML_TYPE_Q6_K};

static void products_agree(void **state)
{
    (void)state;
    static const int shapes[][4] = {{256, 1, 1, 1},  {256, 2, 5, 1},   {1536, 67, 1, 1},
                                    {768, 24, 2, 3}, {512, 29, 32, 1}, {2048, 50, 65, 1}};
    for (size_t t = 0; t < G_N_ELEMENTS(TYPES); t++)
        for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
            check_product(random_tensor(TYPES[t], shapes[i][0], shapes[i][1], 1, 1),
                          random_tensor(GGML_TYPE_F32, shapes[i][0], shapes[i][2], shapes[i][3], 1), 1e-3F);
}

static void the_largest_products_do_not_overflow(void **state)
{
    (void)state;
    for (size_t t = 0; t < G_N_ELEMENTS(TYPES); t++) {
        struct ggml_tensor *weights = ggml_new_tensor_2d(memory, TYPES[t], 256, 1);
        memset(weights->data, 0xff, ggml_nbytes(weights));
        ggml_fp16_t *units = (ggml_fp16_t *)weights->data + (TYPES[t] == GGML_TYPE_Q6_K ? 104 : 0);
        for (int i = 0; i < (TYPES[t] == GGML_TYPE_Q6_K ? 1 : 2); i++)
            units[i] = ggml_fp32_to_fp16(0.001F);
        struct ggml_tensor *inputs = ggml_new_tensor_2d(memory, GGML_TYPE_F32, 256, 3);
        for (int i = 0; i < 3 * 256; i++)
            ((float *)inputs->data)[i] = (float)(i / 256 - 1);
        check_product(weights, inputs, 1e-3F);
    }
}

static void other_products_are_left_alone(void **state)
{
    (void)state;
    struct ggml_tensor *inputs = random_tensor(GGML_TYPE_F32, 256, 4, 2, 1);
    struct ggml_tensor *weights = random_tensor(GGML_TYPE_Q4_K, 256, 8, 1, 1);
    assert_false(qg_can_multiply(ggml_mul_mat(memory, random_tensor(GGML_TYPE_Q5_K, 256, 8, 1, 1), inputs)));
    assert_false(qg_can_multiply(ggml_mul_mat(memory, random_tensor(GGML_TYPE_Q4_K, 256, 8, 2, 1), inputs)));
    assert_false(qg_can_multiply(ggml_mul_mat(memory, weights, ggml_permute(memory, inputs, 0, 2, 1, 3))));
    weights->extra = weights;
    assert_false(qg_can_multiply(ggml_mul_mat(memory, weights, inputs)));
}

typedef struct shape {
    int width, heads, context_heads, tokens, slices;
} shape;

/* Each token sees the last cell but one, and some of the others outside one whole block. */
static struct ggml_tensor *random_mask(shape s)
{
    struct ggml_tensor *mask = ggml_new_tensor_4d(memory, GGML_TYPE_F16, POOL, s.tokens, 1, s.slices);
    for (int64_t i = 0; i < ggml_nelements(mask); i++) {
        int cell = i % POOL;
        bool is_seen =
            cell == POOL - 2 || (cell < POOL - 2 && cell / 32 != i / POOL % 4 && g_random_boolean());
        ((ggml_fp16_t *)mask->data)[i] = ggml_fp32_to_fp16(is_seen ? 0 : -INFINITY);
    }
    return mask;
}

/* As in llama.cpp, a token's heads lie side by side. */
static struct ggml_tensor *random_heads(enum ggml_type type, int width, int heads, int tokens, int slices)
{
    return ggml_permute(memory, random_tensor(type, width, heads, tokens, slices), 0, 2, 1, 3);
}

static struct ggml_tensor *random_attention(shape s, float slope, float cap)
{
    return ggml_flash_attn_ext(memory, random_heads(GGML_TYPE_F32, s.width, s.heads, s.tokens, s.slices),
                               random_heads(GGML_TYPE_F16, s.width, s.context_heads, POOL, s.slices),
                               random_heads(GGML_TYPE_F16, s.width, s.context_heads, POOL, s.slices),
                               random_mask(s), 0.5F, slope, cap);
}

/* Gives the node one context for all its slices, and for each the list of its own cells, less the last. */
static void pool_slices(struct ggml_tensor *node)
{
    int slices = node->ne[3];
    for (int i = 1; i <= 2; i++) {
        const struct ggml_tensor *old = node->src[i];
        node->src[i] = ggml_view_3d(memory, old->view_src, old->ne[0], POOL * slices, old->ne[2], old->nb[1],
                                    old->nb[2], 0);
    }
    node->src[5] = ggml_new_tensor_2d(memory, GGML_TYPE_I32, POOL, slices);
    for (int i = 0; i < POOL * slices; i++)
        ((int32_t *)node->src[5]->data)[i] = i % POOL == POOL - 1 ? -1 : i;
}

static void attention_agrees(void **state)
{
    (void)state;
    static const shape shapes[] = {{64, 1, 1, 1, 1},  {64, 9, 3, 5, 1},   {128, 12, 2, 1, 1},
                                   {256, 4, 1, 3, 1}, {64, 32, 32, 9, 1}, {64, 2, 2, 150, 1},
                                   {64, 4, 4, 1, 3},  {128, 12, 2, 4, 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        struct ggml_tensor *node = random_attention(shapes[i], 0, 0);
        g_autofree float *expected = expected_of(node);
        if (shapes[i].slices > 1)
            pool_slices(node);
        assert_true(qg_can_attend(node));
        run(kernels->attend, node, qg_attention_data(node));
        /* ggml rounds the queries to half floats. */
        assert_near(node, expected, 1e-2F);
    }
}

static void a_masked_cell_changes_no_bit(void **state)
{
    (void)state;
    struct ggml_tensor *node = random_attention((shape){64, 1, 1, 4, 1}, 0, 0);
    run(kernels->attend, node, qg_attention_data(node));
    g_autofree float *before = g_memdup2(node->data, ggml_nbytes(node));
    for (int source = 1; source <= 2; source++)
        for (int i = 0; i < 64; i++)
            ((ggml_fp16_t *)node->src[source]->data)[(POOL - 1) * 64 + i] = ggml_fp32_to_fp16(60000);
    run(kernels->attend, node, qg_attention_data(node));
    assert_memory_equal(node->data, before, ggml_nbytes(node));
}

static void other_attention_is_left_alone(void **state)
{
    (void)state;
    shape plain = {64, 4, 4, 2, 1};
    assert_false(qg_can_attend(random_attention(plain, 8, 0)));
    assert_false(qg_can_attend(random_attention(plain, 0, 50)));
    assert_false(qg_can_attend(random_attention((shape){96, 4, 4, 2, 1}, 0, 0)));
    assert_false(qg_can_attend(random_attention((shape){512, 4, 4, 2, 1}, 0, 0)));
    assert_false(qg_can_attend(random_attention((shape){64, 4, 4, 2, 2}, 0, 0)));
    struct ggml_tensor *with_sinks = random_attention(plain, 0, 0);
    ggml_flash_attn_ext_add_sinks(with_sinks, random_tensor(GGML_TYPE_F32, 4, 1, 1, 1));
    assert_false(qg_can_attend(with_sinks));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_agree),
        cmocka_unit_test(the_largest_products_do_not_overflow),
        cmocka_unit_test(other_products_are_left_alone),
        cmocka_unit_test(attention_agrees),
        cmocka_unit_test(a_masked_cell_changes_no_bit),
        cmocka_unit_test(other_attention_is_left_alone),
    };
    if (!qg_kernel_sets()->name) {
        puts("SKIPPED: this processor lacks AVX2, so it never runs the kernels");
        return SKIPPED;
    }
    if (qg_kernel_sets()->attend != qg_attend_avx512)
        puts("SKIPPED in part: this processor lacks AVX-512");
    int failures = 0;
    for (kernels = qg_kernel_sets(); kernels->name; kernels++)
        failures += cmocka_run_group_tests_name(kernels->name, tests, set_up, tear_down);
    return failures;
}
