#include "cli/marking.h"

#include "base/file.h"
#include "batch/adjust.h"
#include "rubric/rubric.h"

bool marking_check_flags(const struct invocation *invocation, struct error *error)
{
    static const char *const files[] = {"--roster", "--adjust", "--gradebook", "--extensions"};
    const char *out = flag_value(invocation, "--out");
    if (!out || !*out)
        return error_usage(error, "say where the grades are to go with --out DIR");
    if (!flag_given(invocation, "--gradebook") &&
        (flag_given(invocation, "--column") || flag_given(invocation, "--scale")))
        return error_usage(error, "--column and --scale need --gradebook FILE");
    const char *encoding = flag_value(invocation, "--encoding");
    if (encoding && !text_convert(invocation->arena, bytes_of(""), encoding, "UTF-8", &(struct bytes){0}))
        return error_usage(error, "--encoding: '%s' is not one that `iconv -l` lists", encoding);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (flag_given(invocation, files[i]) && !file_exists(flag_value(invocation, files[i])))
            return error_usage(error, "%s: there is no file %s", files[i], flag_value(invocation, files[i]));
    return true;
}

bool marking_apply(const struct invocation *invocation, const struct store *store, struct class_plan *plan,
                   struct gradebook **gradebook, struct error *error)
{
    struct arena *arena = invocation->arena;
    const char *adjustments = flag_value(invocation, "--adjust");
    struct gradebook_request request = {
        flag_value(invocation, "--gradebook"), flag_values(invocation, "--column"),
        rubric_names(arena, invocation->settings.course), flag_given(invocation, "--scale")};
    *gradebook = NULL;
    if ((adjustments && !adjustments_read(arena, plan, adjustments, request.course, error)) ||
        (request.path && !(*gradebook = gradebook_open(arena, plan, &request, error))))
        return false;
    for (size_t i = 0; i < plan->encodings->warnings.count; i++)
        plan_warn(arena, plan, "%s", plan->encodings->warnings.items[i]);
    return adjustments_save(arena, store, plan, error) && plan_save(store, plan, error);
}
