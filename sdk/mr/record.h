/*
 * record.h - custom records, declared once.
 *
 *     MR_RECORD(sale, "com.example.Sale", (Text, product), (DoubleWritable, amount, desc));
 *
 * at file scope declares
 *
 *     typedef struct sale { mr_value product; double amount; } sale;
 *     static const char sale_type[] =
 *         "com.example.Sale {Text product; DoubleWritable amount desc}";
 *
 * Give sale_type as a job's key or value type. mr_emit takes mr_object(&a_sale) for it, and
 * mr_as_object(task, value, &a_sale) is the way back. A field held as an mr_value owns nothing: it
 * borrows your bytes for the mr_emit, and after mr_as_object it borrows from the value.
 *
 * Up to 32 fields, each (TYPE, name) or (TYPE, name, desc), with a TYPE from the list below.
 */
#ifndef MR_RECORD_H
#define MR_RECORD_H

#include "serde.h"

#define MR_RECORD(name, java_class, ...)                                                           \
    typedef struct name {                                                                          \
        MR_EACH(MR_RECORD_MEMBER, __VA_ARGS__)                                                     \
    } name; /* NOLINT(bugprone-macro-parentheses) */                                               \
    __attribute__((unused)) static const char name##_type[] =                                      \
        java_class " {" MR_EACH(MR_RECORD_TEXT, __VA_ARGS__) "}"

/* The field types: how each is held in C, and its type name. */
#define MR_FIELD_Text mr_value, "Text"
#define MR_FIELD_BytesWritable mr_value, "BytesWritable"
#define MR_FIELD_BooleanWritable bool, "BooleanWritable"
#define MR_FIELD_ByteWritable int8_t, "ByteWritable"
#define MR_FIELD_ShortWritable int16_t, "ShortWritable"
#define MR_FIELD_IntWritable int32_t, "IntWritable"
#define MR_FIELD_LongWritable int64_t, "LongWritable"
#define MR_FIELD_VIntWritable int32_t, "VIntWritable"
#define MR_FIELD_VLongWritable int64_t, "VLongWritable"
#define MR_FIELD_FloatWritable float, "FloatWritable"
#define MR_FIELD_DoubleWritable double, "DoubleWritable"
#define MR_FIELD_MapWritable mr_value, "MapWritable"
#define MR_FIELD_ArrayWritable(element) mr_value, "ArrayWritable:" #element
/* Text, stored as Java's DataOutput.writeUTF stores it. */
#define MR_FIELD_UTF mr_value, "UTF"
/* Another record, or a type with a SerDe of your own: Type("com.example.Point {int x; int y}"). */
#define MR_FIELD_Type(type_name) mr_value, type_name

/* What follows is the macro's machinery. */

#define MR_RECORD_MEMBER(...) MR_RECORD_MEMBER_(__VA_ARGS__, , )
#define MR_RECORD_MEMBER_(type, name, ...) MR_RECORD_PICK(MR_RECORD_FIRST, MR_FIELD_##type) name;
#define MR_RECORD_TEXT(...) MR_RECORD_TEXT_(__VA_ARGS__, , )
#define MR_RECORD_TEXT_(type, name, order, ...)                                                    \
    MR_RECORD_PICK(MR_RECORD_SECOND, MR_FIELD_##type) " " #name MR_RECORD_ORDER_##order ";"
#define MR_RECORD_PICK(which, ...) which(__VA_ARGS__)
#define MR_RECORD_FIRST(c_type, type_name) c_type
#define MR_RECORD_SECOND(c_type, type_name) type_name
#define MR_RECORD_ORDER_
#define MR_RECORD_ORDER_asc
#define MR_RECORD_ORDER_desc " desc"

/* Puts `macro` before each of its other arguments, which bring their own parentheses. */
#define MR_EACH(macro, ...) MR_JOIN(MR_EACH_, MR_EACH_COUNT(__VA_ARGS__))(macro, __VA_ARGS__)
#define MR_EACH_COUNT(...)                                                                         \
    MR_EACH_COUNT_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17,    \
                   16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define MR_EACH_COUNT_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
                       a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32,  \
                       count, ...)                                                                 \
    count
#define MR_EACH_1(macro, first) macro first
#define MR_EACH_2(macro, first, ...) macro first MR_EACH_1(macro, __VA_ARGS__)
#define MR_EACH_3(macro, first, ...) macro first MR_EACH_2(macro, __VA_ARGS__)
#define MR_EACH_4(macro, first, ...) macro first MR_EACH_3(macro, __VA_ARGS__)
#define MR_EACH_5(macro, first, ...) macro first MR_EACH_4(macro, __VA_ARGS__)
#define MR_EACH_6(macro, first, ...) macro first MR_EACH_5(macro, __VA_ARGS__)
#define MR_EACH_7(macro, first, ...) macro first MR_EACH_6(macro, __VA_ARGS__)
#define MR_EACH_8(macro, first, ...) macro first MR_EACH_7(macro, __VA_ARGS__)
#define MR_EACH_9(macro, first, ...) macro first MR_EACH_8(macro, __VA_ARGS__)
#define MR_EACH_10(macro, first, ...) macro first MR_EACH_9(macro, __VA_ARGS__)
#define MR_EACH_11(macro, first, ...) macro first MR_EACH_10(macro, __VA_ARGS__)
#define MR_EACH_12(macro, first, ...) macro first MR_EACH_11(macro, __VA_ARGS__)
#define MR_EACH_13(macro, first, ...) macro first MR_EACH_12(macro, __VA_ARGS__)
#define MR_EACH_14(macro, first, ...) macro first MR_EACH_13(macro, __VA_ARGS__)
#define MR_EACH_15(macro, first, ...) macro first MR_EACH_14(macro, __VA_ARGS__)
#define MR_EACH_16(macro, first, ...) macro first MR_EACH_15(macro, __VA_ARGS__)
#define MR_EACH_17(macro, first, ...) macro first MR_EACH_16(macro, __VA_ARGS__)
#define MR_EACH_18(macro, first, ...) macro first MR_EACH_17(macro, __VA_ARGS__)
#define MR_EACH_19(macro, first, ...) macro first MR_EACH_18(macro, __VA_ARGS__)
#define MR_EACH_20(macro, first, ...) macro first MR_EACH_19(macro, __VA_ARGS__)
#define MR_EACH_21(macro, first, ...) macro first MR_EACH_20(macro, __VA_ARGS__)
#define MR_EACH_22(macro, first, ...) macro first MR_EACH_21(macro, __VA_ARGS__)
#define MR_EACH_23(macro, first, ...) macro first MR_EACH_22(macro, __VA_ARGS__)
#define MR_EACH_24(macro, first, ...) macro first MR_EACH_23(macro, __VA_ARGS__)
#define MR_EACH_25(macro, first, ...) macro first MR_EACH_24(macro, __VA_ARGS__)
#define MR_EACH_26(macro, first, ...) macro first MR_EACH_25(macro, __VA_ARGS__)
#define MR_EACH_27(macro, first, ...) macro first MR_EACH_26(macro, __VA_ARGS__)
#define MR_EACH_28(macro, first, ...) macro first MR_EACH_27(macro, __VA_ARGS__)
#define MR_EACH_29(macro, first, ...) macro first MR_EACH_28(macro, __VA_ARGS__)
#define MR_EACH_30(macro, first, ...) macro first MR_EACH_29(macro, __VA_ARGS__)
#define MR_EACH_31(macro, first, ...) macro first MR_EACH_30(macro, __VA_ARGS__)
#define MR_EACH_32(macro, first, ...) macro first MR_EACH_31(macro, __VA_ARGS__)

#endif
