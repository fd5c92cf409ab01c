/* Lavapipe with a fault, beneath all layers. $FAULT says what it does to a compute pipeline whose
 * module has the needle, and it does so only on a device with an extension that no pipeline needs. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

static PFN_vkCreateDevice real_create_device;
static PFN_vkGetDeviceProcAddr real_device_lookup;
static VkShaderModule with_needle;
static int is_armed;

static int told(const char *what) { return is_armed && getenv("FAULT") && !strcmp(getenv("FAULT"), what); }
static void *lavapipe(const char *name) { return dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW), name); }
#define REAL(name) ((PFN_##name)real_device_lookup(device, #name))

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info, void *allocator, VkDevice *out) {
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        is_armed |= !strcmp(info->ppEnabledExtensionNames[i], "VK_EXT_line_rasterization");
    return real_create_device(physical, info, allocator, out);
}

static VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo *info, void *allocator, VkShaderModule *out) {
    int has_needle = memmem(info->pCode, info->codeSize, "needle", 6) != NULL;
    if (has_needle && told("parse")) raise(SIGSEGV);
    VkResult result = REAL(vkCreateShaderModule)(device, info, allocator, out);
    if (has_needle) with_needle = *out;
    return result;
}

static VkResult create_compute(VkDevice device, VkPipelineCache cache, uint32_t count,
                               const VkComputePipelineCreateInfo *infos, void *allocator, VkPipeline *out) {
    VkResult result = REAL(vkCreateComputePipelines)(device, cache, count, infos, allocator, out);
    for (uint32_t i = 0; i < count; i++) {
        if (!with_needle || infos[i].stage.module != with_needle) continue;
        if (told("crash")) raise(SIGSEGV);
        if (told("refuse")) out[i] = VK_NULL_HANDLE, result = VK_ERROR_UNKNOWN;
        if (told("hang")) fclose(fopen(getenv("HANGING"), "w"));
        while (told("hang")) pause();
    }
    return result;
}

static void *device_lookup(VkDevice device, const char *name) {
    if (!strcmp(name, "vkCreateShaderModule")) return create_module;
    if (!strcmp(name, "vkCreateComputePipelines")) return create_compute;
    return real_device_lookup(device, name);
}

void *vk_icdGetInstanceProcAddr(VkInstance instance, const char *name) {
    void *real = ((PFN_vkGetInstanceProcAddr)lavapipe(__func__))(instance, name);
    if (real && !strcmp(name, "vkCreateDevice")) return real_create_device = real, create_device;
    if (real && !strcmp(name, "vkGetDeviceProcAddr")) return real_device_lookup = real, device_lookup;
    return real;
}

void *vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char *name) {
    return ((PFN_vkGetInstanceProcAddr)lavapipe(__func__))(instance, name);
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((VkResult (*)(uint32_t *))lavapipe(__func__))(version);
}
