/* Stands in for the Vulkan loader: one device, whose compiler does what $MOCK_DRIVER says. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { VULKAN_1_3 = 1 << 22 | 3 << 12, GRAPHICS_AND_COMPUTE = 3, ERROR_UNKNOWN = -13 };
enum { SEVERITY_ERROR = 0x1000, TYPE_GENERAL = 1 };

typedef void (*Function)(void);
struct Message { int type; void *next; int flags; char *name; int id; const char *text; void *rest[6]; };
struct Extension { char name[256]; uint32_t version; };
struct Properties { uint32_t api, driver, vendor, device, type; char name[256]; uint32_t uuid_and_limits[100]; };
static struct Messenger {
    int type;
    void *next;
    int flags, severities, types;
    uint32_t (*callback)(int, int, const struct Message *, void *);
    void *data;
} messenger;

static int told(const char *what) { return getenv("MOCK_DRIVER") && strstr(getenv("MOCK_DRIVER"), what); }
static int succeed(void) { return 0; }

static int create_instance(void *info, void *allocator, void **instance) {
    if (told("broken")) raise(SIGSEGV);
    *instance = &messenger;
    return 0;
}

static int instance_extensions(char *layer, uint32_t *count, struct Extension *list) {
    *count = 1;
    if (list) *list = (struct Extension){"VK_EXT_debug_utils", 1};
    return 0;
}

static int create_messenger(void *instance, const struct Messenger *info) { messenger = *info; return 0; }
static int devices(void *instance, uint32_t *count, void **list) { *count = 1; if (list) *list = instance; return 0; }

static int device_extensions(void *device, char *layer, uint32_t *count, struct Extension *list) {
    *count = told("statistics");
    if (list && *count) *list = (struct Extension){"VK_KHR_pipeline_executable_properties", 1};
    return 0;
}

static void queues(void *device, uint32_t *count, uint32_t *flags) { *count = 1; if (flags) *flags = GRAPHICS_AND_COMPUTE; }
static int create_device(void *physical, void *info, void *allocator, void **device) { *device = physical; return 0; }

static void properties(void *device, struct Properties *out) {
    *out = (struct Properties){VULKAN_1_3, 7, .name = "Mock \033[GPU"};
    for (int i = 0; i < 100; i++) out->uuid_and_limits[i] = 64;
}

static int overflow(volatile char *above) {
    volatile char frame[512] = {*above};
    return overflow(frame) + frame[1];
}

static int compile(void) {
    if (!getenv("MESA_SHADER_CACHE_DISABLE")) return 0;
    struct Message message = {.text = "parsing FAILED:\n    no such thing\n"};
    if (told("explain")) messenger.callback(SEVERITY_ERROR, TYPE_GENERAL, &message, messenger.data);
    if (told("crash")) raise(SIGSEGV);
    if (told("overflow")) return overflow("");
    if (told("exit")) exit(0);
    while (told("hang")) pause();
    return told("refuse") ? ERROR_UNKNOWN : 0;
}

/* The one executable has one statistic: whether its module holds "needle". */
struct Module { int type; void *next; int flags; size_t size; const void *code; };
struct Statistic { int type; void *next; char name[256], description[256]; int format; uint64_t value; };
struct Form { int type; void *next; char name[256], description[256]; int is_text; size_t size; char *data; };
static int has_needle;

static int create_module(void *device, const struct Module *info) {
    has_needle = !!memmem(info->code, info->size, "needle", 6);
    return 0;
}

static int executables(void *device, void *info, uint32_t *count) { *count = 1; return 0; }

static int statistics(void *device, void *info, uint32_t *count, struct Statistic *list) {
    *count = 1;
    if (list) *list = (struct Statistic){list->type, .name = "Needles", .value = has_needle};
    return 0;
}

static int forms(void *device, void *info, uint32_t *count, struct Form *list) {
    *count = 1;
    if (list) *list = (struct Form){list->type, .name = "Assembly", .is_text = 1, .size = 12, .data = list->data};
    if (list && list->data) strcpy(list->data, "mock_add r0");
    return 0;
}

Function vkGetInstanceProcAddr(void *instance, const char *name) {
#define ENTRY(vulkan, ours) if (!strcmp(name, #vulkan)) return (Function)ours
    ENTRY(vkCreateInstance, create_instance);
    ENTRY(vkEnumerateInstanceExtensionProperties, instance_extensions);
    ENTRY(vkCreateDebugUtilsMessengerEXT, create_messenger);
    ENTRY(vkEnumeratePhysicalDevices, devices);
    ENTRY(vkEnumerateDeviceExtensionProperties, device_extensions);
    ENTRY(vkGetPhysicalDeviceProperties, properties);
    ENTRY(vkGetPhysicalDeviceQueueFamilyProperties, queues);
    ENTRY(vkCreateDevice, create_device);
    ENTRY(vkGetDeviceProcAddr, vkGetInstanceProcAddr);
    ENTRY(vkCreateComputePipelines, compile);
    ENTRY(vkCreateShaderModule, create_module);
    ENTRY(vkGetPipelineExecutablePropertiesKHR, executables);
    ENTRY(vkGetPipelineExecutableStatisticsKHR, statistics);
    ENTRY(vkGetPipelineExecutableInternalRepresentationsKHR, forms);
    return (Function)succeed;
}
