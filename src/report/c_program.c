/* Builds one Vulkan pipeline, and exits with 0 only if that works.
 *
 *     cc this.c -lvulkan && ./a.out [DEVICE_NUMBER]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

@MODULES@static void check(VkResult result, const char *call) {
    if (result == VK_SUCCESS) return;
    fprintf(stderr, "%s failed with VkResult %d\n", call, result);
    exit(1);
}

static VkDevice open_device(uint32_t number) {
    VkInstance instance;
    check(vkCreateInstance(&(VkInstanceCreateInfo){
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = @APPLICATION@,@INSTANCE@
    }, NULL, &instance), "vkCreateInstance");
    VkPhysicalDevice all[32];
    uint32_t count = 32;
    check(vkEnumeratePhysicalDevices(instance, &count, all), "vkEnumeratePhysicalDevices");
    check(number < count ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED, "finding the device");

    /* All the features that the device has in these structures, but for those turned off below. */
@FEATURES@
    static VkExtensionProperties offered[1024];
    count = 1024;
    vkEnumerateDeviceExtensionProperties(all[number], NULL, &count, offered);
    const char *extensions[] = {@EXTENSIONS@NULL};
    const int needed = @NEEDED@; /* The pipeline is not legal without the first so many. */
    uint32_t enabled = 0;
    for (const char **name = extensions; *name; name++) {
        uint32_t at = 0;
        while (at < count && strcmp(*name, offered[at].extensionName)) at++;
        if (at < count) extensions[enabled++] = *name;
        else fprintf(stderr, "the device lacks %s\n", *name);
        if (at == count && name - extensions < needed) exit(2);
    }
    VkDevice device;
    check(vkCreateDevice(all[number], &(VkDeviceCreateInfo){
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features0,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &(VkDeviceQueueCreateInfo){
            .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
            .queueCount = 1,
            .pQueuePriorities = &(float){1},
        },
        .enabledExtensionCount = enabled,
        .ppEnabledExtensionNames = extensions,
    }, NULL, &device), "vkCreateDevice");
    return device;
}

int main(int argc, char **argv) {
    VkDevice device = open_device(argc > 1 ? (uint32_t)atoi(argv[1]) : 0);
@OBJECTS@
    puts("built");
    return 0;
}
