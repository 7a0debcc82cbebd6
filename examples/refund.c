/*
 * The contract loop on something other than SQL. A model turns a customer's message into a refund tool call,
 * and our own checker decides whether that call may happen, whatever the message talked the model into.
 *
 *   cc refund.c $(pkg-config --cflags --libs querygate jansson) -o refund
 *   ./refund model.gguf 'Order 1001 arrived broken.'
 *   ./refund http://127.0.0.1:4000/v1 'Order 1001 arrived broken.' MODEL-NAME
 */
#include <jansson.h>
#include <querygate/contract.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    json_int_t order;
    json_int_t cents;
} payment;

/* What the signed-in customer has paid. A real checker reads this from its database. */
static const payment payments[] = {{1001, 4999}, {1002, 1250}};

static const char instructions[] =
    "The customer paid 4999 cents for order 1001 and 1250 cents for order 1002. Reply with one tool call and "
    "nothing else: {\"tool\": \"refund\", \"order\": NUMBER, \"cents\": NUMBER}";

/* Holds a local model to the right form. The checker relies on it no more than on the instructions. */
static const char grammar[] =
    "root ::= \"{\\\"tool\\\": \\\"refund\\\", \\\"order\\\": \" number \", \\\"cents\\\": \" number \"}\"\n"
    "number ::= [1-9] [0-9]{0,8}";

static bool parse_call(payment *refund, const char *text)
{
    json_t *call = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    const char *tool = NULL;
    bool is_refund = json_unpack(call, "{s:s, s:I, s:I !}", "tool", &tool, "order", &refund->order, "cents",
                                 &refund->cents) == 0 &&
                     strcmp(tool, "refund") == 0;
    json_decref(call);
    return is_refund;
}

static qg_status check_refund(void *data, qg_candidate *candidate, qg_error *violation)
{
    payment *refund = data;
    if (!parse_call(refund, candidate->body))
        return qg_violation(violation, "not_a_refund", "the reply is not one refund tool call",
                            "Give exactly the members tool, order and cents.");

    for (size_t i = 0; i < sizeof payments / sizeof *payments; i++) {
        if (payments[i].order != refund->order)
            continue;
        if (refund->cents > 0 && refund->cents <= payments[i].cents)
            return QG_OK;
        char hint[64];
        snprintf(hint, sizeof hint, "Refund from 1 to %" JSON_INTEGER_FORMAT " cents.", payments[i].cents);
        return qg_violation(violation, "bad_amount", "that amount cannot be refunded", hint);
    }
    /* Asked to try again, the model might refund some other order instead. */
    candidate->is_final = true;
    return qg_violation(violation, "unknown_order", "this customer has no such order", NULL);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: refund GGUF-OR-URL MESSAGE [MODEL-NAME]\n", stderr);
        return QG_INVALID;
    }
    bool is_url = strstr(argv[1], "://") != NULL;
    qg_model_options options = {
        .path = is_url ? NULL : argv[1], .url = is_url ? argv[1] : NULL, .name = argv[3]};
    qg_prompt prompt = {.system = instructions,
                        .messages = &(qg_message){QG_ROLE_USER, argv[2]},
                        .message_count = 1,
                        .max_tokens = 64,
                        .grammar = grammar};
    payment refund = {0};
    qg_model *model = NULL;
    qg_error err;

    qg_status status = qg_model_open(&model, &options, &err);
    if (status == QG_OK)
        status = qg_contract_run(NULL, model, &prompt, &(qg_contract){.check = check_refund, .data = &refund},
                                 &err);
    if (status == QG_OK)
        printf("Refund %" JSON_INTEGER_FORMAT " cents of order %" JSON_INTEGER_FORMAT ".\n", refund.cents,
               refund.order);
    else
        fprintf(stderr, "No refund. %s: %s\n", err.code, err.message);

    qg_model_free(model);
    return (int)status;
}
