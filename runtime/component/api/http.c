// Defines wasi:http in a linker, and hands the requests of a host's server to a guest.
#include "runtime/component/http/exchange.h"
#include "runtime/component/http/interfaces.h"

static wm_error *define_version(wm_component_linker *linker, const WasiInterface *interfaces,
                                const HttpVersion *version) {
    wm_error *error =
        wm_component_linker_define(linker, interfaces[0].name, http_common_types.members,
                                   http_common_types.count, (void *)version);
    return error != NULL ? error : wasi_define_interfaces(linker, interfaces, (void *)version);
}

wm_error *wm_component_linker_define_http(wm_component_linker *linker) {
    static const HttpVersion older = {0};
    static const HttpVersion newer = {.has_size_error = true, .has_options_error = true};
    wm_error *error = define_version(linker, http_02_interfaces, &older);
    return error != NULL ? error : define_version(linker, http_03_interfaces, &newer);
}

static bool is_handler(const wm_component_func *func, bool is_async) {
    const ComponentType *type = func != NULL ? func->type : NULL;
    if (type == NULL || type->parameters->member_count != (is_async ? 1 : 2)) {
        return false;
    }
    for (uint32_t index = 0; index < type->parameters->member_count; index++) {
        if (type->parameters->members[index].type->kind != KIND_OWN) {
            return false;
        }
    }
    return is_async ? type->element != NULL && type->element->kind == KIND_RESULT
                    : type->element == NULL;
}

wm_component_func *wm_http_handler(wm_component_instance *instance) {
    wm_component_func *func =
        wm_component_instance_func(instance, "wasi:http/handler" WASI_03, "handle");
    if (is_handler(func, true)) {
        return func;
    }
    func = wm_component_instance_func(instance, "wasi:http/incoming-handler" WASI_02, "handle");
    return is_handler(func, false) ? func : NULL;
}

wm_error *wm_http_exchange_start(wm_component_func *handler, const wm_http_request *request,
                                 const wm_http_callbacks *callbacks, void *data,
                                 wm_http_exchange **exchange) {
    return is_handler(handler, true) || is_handler(handler, false)
               ? exchange_start(handler, request, callbacks, data, exchange)
               : failure_new(WM_ERROR_ARGUMENT, "the function is no handler of wasi:http");
}

void wm_http_exchange_write(wm_http_exchange *exchange, wm_bytes bytes) {
    exchange_write(exchange, bytes);
}

void wm_http_exchange_end_request(wm_http_exchange *exchange, wm_http_fields trailers) {
    exchange_end_request(exchange, trailers);
}

void wm_http_exchange_break_request(wm_http_exchange *exchange) {
    exchange_break_request(exchange);
}

void wm_http_exchange_read(wm_http_exchange *exchange, size_t most) {
    exchange_read(exchange, most);
}

void wm_http_exchange_abandon(wm_http_exchange *exchange) {
    exchange_abandon(exchange);
}
