/* mathematics.c - the functions of numbers. */
#include "query/functions/table.h"

/* Text counts as a double. */
static const mr_schema *number_argument(query *q, expression *call, size_t max_arguments)
{
    expect_arguments(q, call, 1, max_arguments);
    const mr_schema *own = argument_of(call, 0)->schema;
    if (own->id == MR_SCHEMA_STRING || own->id == MR_SCHEMA_VOID)
        cast_argument(q, call, 0, simple_schema(q, MR_SCHEMA_DOUBLE));
    else if (!is_number(own))
        refuse_arguments(q, call);
    return argument_of(call, 0)->schema;
}

static void abs_types(query *q, expression *call)
{
    const mr_schema *own = number_argument(q, call, 1);
    call->schema = own->id < MR_SCHEMA_INT      ? simple_schema(q, MR_SCHEMA_INT)
                   : own->id == MR_SCHEMA_FLOAT ? simple_schema(q, MR_SCHEMA_DOUBLE)
                                                : own;
    cast_argument(q, call, 0, call->schema);
}

static void round_types(query *q, expression *call)
{
    const mr_schema *own = call->schema = number_argument(q, call, 2);
    if (call->arguments.count == 1)
        list_add(q, &call->arguments, expression_of_value(q, mr_int(0), call->place));
    cast_argument(q, call, 1, simple_schema(q, MR_SCHEMA_INT));
    if (own->id != MR_SCHEMA_DECIMAL)
        return;
    const expression *places = argument_of(call, 1);
    int scale = own->scale;
    if (places->kind == EXPRESSION_LITERAL && places->literal.integer < MR_MAX_PRECISION)
        scale = places->literal.integer > 0 ? (int)places->literal.integer : 0;
    bool may_carry =
        !is_call_of(call, "truncate") &&
        (places->kind != EXPRESSION_LITERAL || scale < own->scale || places->literal.integer < 0);
    int precision = own->precision - own->scale + scale + may_carry;
    if (precision > MR_MAX_PRECISION && scale > own->scale)
        scale -= precision - MR_MAX_PRECISION;
    call->schema = mr_schema_decimal(
        q->task, precision < MR_MAX_PRECISION ? precision + !precision : MR_MAX_PRECISION, scale);
}

static void floor_types(query *q, expression *call)
{
    const mr_schema *own = number_argument(q, call, 1);
    int digits = own->precision - own->scale + 1;
    call->schema =
        own->id == MR_SCHEMA_DECIMAL
            ? mr_schema_decimal(q->task, digits < MR_MAX_PRECISION ? digits : MR_MAX_PRECISION, 0)
            : simple_schema(q, MR_SCHEMA_BIGINT);
}

/* For a C function that takes the place, the arguments and the result's tag. */
static const char *tagged_code(code *c, const expression *call)
{
    list values = emit_arguments(c, call);
    return emit_strict(c, values, "sql_%s(&%s, %s, %s)", call->function->name,
                       code_place(c, call->place), query_join(c->q, values, ", "),
                       code_tag(c, call->schema));
}

static void div_types(query *q, expression *call)
{
    expect_arguments(q, call, 2, 2);
    for (size_t i = 0; i < 2; i++) {
        if (!is_whole(argument_of(call, i)->schema) &&
            argument_of(call, i)->schema->id != MR_SCHEMA_VOID)
            refuse_arguments(q, call);
        cast_argument(q, call, i, call->schema = simple_schema(q, MR_SCHEMA_BIGINT));
    }
}

static void mod_types(query *q, expression *call)
{
    *call = *make_call(q, call->place, "%", call->arguments);
}

static void pmod_types(query *q, expression *call)
{
    const expression *remainder = make_call(q, call->place, "%", call->arguments);
    if (is_whole(remainder->schema)) {
        call->schema = remainder->schema;
        call->arguments = remainder->arguments;
        return;
    }
    const expression *divisor = argument_of(remainder, 1);
    const expression *result =
        CALL(q, call->place, "%", CALL(q, call->place, "+", remainder, divisor), divisor);
    *call = *make_cast(q, call->place, result,
                       common_schema(q, argument_of(remainder, 0)->schema, divisor->schema), false);
}

static void signum_types(query *q, expression *call)
{
    bool is_decimal = number_argument(q, call, 1)->id == MR_SCHEMA_DECIMAL;
    cast_argument(q, call, 0, simple_schema(q, MR_SCHEMA_DOUBLE));
    call->schema = simple_schema(q, is_decimal ? MR_SCHEMA_INT : MR_SCHEMA_DOUBLE);
}

static void bucket_types(query *q, expression *call)
{
    expect_arguments(q, call, 4, 4);
    position at = call->place;
    for (size_t i = 0; i < 4; i++) {
        const mr_schema *own = argument_of(call, i)->schema;
        if (own->id != MR_SCHEMA_VOID && !(i < 3 ? is_number(own) : is_whole(own)))
            refuse_arguments(q, call);
        if (i == 3 || own->id == MR_SCHEMA_FLOAT)
            cast_argument(q, call, i, simple_schema(q, i < 3 ? MR_SCHEMA_DOUBLE : MR_SCHEMA_INT));
        else if (is_whole(own))
            cast_argument(q, call, i, decimal_for(q, argument_of(call, i)));
    }
    const expression *count = argument_of(call, 3);
    const expression *zero = expression_of_value(q, mr_int(0), at);
    const expression *one = expression_of_value(q, mr_int(1), at);
    const expression *width = CALL(q, at, "-", argument_of(call, 2), argument_of(call, 1));
    const expression *scaled =
        CALL(q, at, "*", count, CALL(q, at, "-", argument_of(call, 0), argument_of(call, 1)));
    /* Subtract the remainder first, since rounding a quotient of decimals could change the
     * bucket. */
    if (scaled->schema->id == MR_SCHEMA_DECIMAL && width->schema->id == MR_SCHEMA_DECIMAL)
        scaled = CALL(q, at, "-", scaled, CALL(q, at, "pmod", scaled, width));
    const expression *bucket = CALL(q, at, "+", CALL(q, at, "/", scaled, width), one);
    bucket =
        CALL(q, at, "least", CALL(q, at, "greatest", bucket, zero), CALL(q, at, "+", count, one));
    *call = *CALL(q, at, "when", CALL(q, at, ">", count, zero),
                  make_cast(q, at, CALL(q, at, "floor", bucket), count->schema, false));
}

static void rand_types(query *q, expression *call)
{
    expect_arguments(q, call, 0, 1);
    if (call->arguments.count) {
        const expression *seed = argument_of(call, 0);
        if (!is_whole(seed->schema) || !is_constant(q, seed))
            query_fail(q, call->place, "the seed of rand must be a constant whole number");
    }
    call->schema = simple_schema(q, MR_SCHEMA_DOUBLE);
}

static const char *rand_code(code *c, const expression *call)
{
    const char *state = code_static(c, "uint64_t", "random");
    const char *seed = call->arguments.count ? query_format(c->q, "%s.integer",
                                                            emit_constant(c, argument_of(call, 0)))
                                             : query_format(c->q, "sql_task_seed(\"%s\")", state);
    line_in(c, &c->setup, "%s = sql_random_start(%s);", state, seed);
    return code_value(c, "sql_random(&%s)", state);
}

static void extreme_types(query *q, expression *call)
{
    expect_arguments(q, call, 2, SIZE_MAX);
    const expression *first = argument_of(call, 0);
    bool has_number = false;
    EACH(const expression, each, call->arguments)
        has_number |= is_number(each->schema);
    for (size_t i = 0; has_number && i < call->arguments.count; i++)
        if (argument_of(call, i)->schema->id == MR_SCHEMA_STRING)
            cast_argument(q, call, i, simple_schema(q, MR_SCHEMA_DOUBLE));
    cast_for_extreme(q, call);
    /* Where a cast may give a null, Hive passes over a first text that does not parse. */
    position at = call->place;
    if (first->schema->id == MR_SCHEMA_STRING && first->schema != call->schema)
        call->arguments.items[0] =
            (void *)CALL(q, at, "when", CALL(q, at, "isnotnull", first),
                         CALL(q, at, "coalesce", argument_of(call, 0), argument_of(call, 1)));
}

static const char *extreme_code(code *c, const expression *call)
{
    list values = emit_arguments(c, call);
    const char *best = emit_strict(c, values, "%s", (char *)values.items[0]);
    for (size_t i = 1; i < values.count; i++)
        line(c, "if (%s.tag && %s) %s = %s;", best,
             compare_values(c, call->schema, values.items[i], is_call_of(call, "least") ? "<" : ">",
                            best),
             best, (char *)values.items[i]);
    return best;
}

#define TAGGED(name, usage, help, its_types)                                                       \
    STRICT(name, usage, help, .types = (its_types), .code = tagged_code, .header = "mathematics.h")
#define REAL(name, usage, help, its_forms)                                                         \
    STRICT(name, usage, help, .forms = (its_forms), .header = "mathematics.h")
#define OF_ONE(name, help) REAL(name, name "(a)", help, "double sql_" name "(double)")

const function mathematical_functions[] = {
    TAGGED("abs", "abs(a)", "The number without its sign.", abs_types),
    TAGGED("round", "round(a[, places])", "Rounds half away from zero.", round_types),
    TAGGED("bround", "bround(a[, places])", "Rounds half to the even neighbour.", round_types),
    TAGGED("truncate", "trunc(number[, places])", NULL, round_types),
    TAGGED("floor", "floor(a)", "The greatest whole number that is not above a.", floor_types),
    TAGGED("ceil", "ceil(a)", "The least whole number that is not below a.", floor_types),
    TAGGED("ceiling", "ceiling(a)", "The same as ceil.", floor_types),
    TAGGED("div", "a DIV b",
           "The quotient of whole numbers, without its fraction. Fails if b is 0.", div_types),
    STRICT("mod", "mod(a, b)", "The same as a % b.", .types = mod_types),
    TAGGED("pmod", "pmod(a, b)", "The remainder, with the sign of b.", pmod_types),
    STRICT("greatest", "greatest(a, b, ...)", "The greatest. Null if any is.",
           .types = extreme_types, .code = extreme_code),
    STRICT("least", "least(a, b, ...)", "The least. Null if any is.", .types = extreme_types,
           .code = extreme_code),
    TAGGED("sign", "sign(a)", "-1, 0 or 1.", signum_types),
    OF_ONE("sqrt", "The square root. Null if a is negative."),
    OF_ONE("cbrt", "The cube root."),
    OF_ONE("exp", "e to the power a."),
    OF_ONE("ln", "The natural logarithm. Null unless a is positive."),
    OF_ONE("log2", "The logarithm to base 2."),
    OF_ONE("log10", "The logarithm to base 10."),
    REAL("log", "log([base,] a)", "The logarithm, to base e unless another is given.",
         "double sql_ln(double) | double sql_log(double, double)"),
    REAL("pow", "pow(a, b)", "a to the power b.", "double sql_pow(double, double)"),
    REAL("power", "power(a, b)", "The same as pow.", "double sql_pow(double, double)"),
    OF_ONE("sin", "The sine of a, in radians."),
    OF_ONE("cos", "The cosine."),
    OF_ONE("tan", "The tangent."),
    OF_ONE("sinh", "The hyperbolic sine."),
    OF_ONE("cosh", "The hyperbolic cosine."),
    OF_ONE("tanh", "The hyperbolic tangent."),
    OF_ONE("asin", "The arc sine."),
    OF_ONE("acos", "The arc cosine."),
    OF_ONE("atan", "The arc tangent."),
    OF_ONE("degrees", "Radians as degrees."),
    OF_ONE("radians", "Degrees as radians."),
    REAL("pi", "pi()", "3.14159...", "double sql_pi()"),
    REAL("e", "e()", "2.71828...", "double sql_e()"),
    REAL("factorial", "factorial(n)", "1 * 2 * ... * n. Null unless n is from 0 to 20.",
         "bigint sql_factorial(int)"),
    REAL("bin", "bin(n)", "Its binary digits.", "string sql_bin(bigint)"),
    REAL("conv", "conv(digits, from, to)",
         "A number of 64 bits in another base, from 2 to 36. It has a sign only if `to` is "
         "negative.",
         "string sql_conv(string, int, int)"),
    STRICT("width_bucket", "width_bucket(a, low, high, n)",
           "Which of n equal parts from low to high holds a: 0 before them, and n + 1 after.",
           .types = bucket_types),
    {.name = "rand",
     .is_volatile = true,
     .details = &(const function_details){.usage = "rand([seed])",
                                          .help = "A random number from 0 to below 1. With a seed, "
                                                  "each task draws the same ones.",
                                          .types = rand_types,
                                          .code = rand_code,
                                          .header = "mathematics.h"}},
    {0},
};
