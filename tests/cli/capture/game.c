/* A Vulkan program that does each of its arguments in turn. Wherever Vulkan ignores a pointer or a
 * handle, it leaves a dangling one. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define CHECK(call) do { if (call) { puts(#call " failed"); exit(7); } } while (0)
#define DANGLING ((void *)8)

static VkPhysicalDevice physical;
static VkDevice device;
static VkPipelineLayout layout;

static void open_device(VkBool32 is_robust) {
    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries = {
        TYPE(PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT), .graphicsPipelineLibrary = 1};
    VkPhysicalDeviceVulkan13Features features = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), &libraries, .dynamicRendering = 1};
    const char *extensions[] = {"VK_KHR_pipeline_library", "VK_EXT_graphics_pipeline_library", "VK_EXT_line_rasterization"};
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), &features, 0, 1, &queue, 0, NULL, 3, extensions,
                               &(VkPhysicalDeviceFeatures){.robustBufferAccess = is_robust}};
    CHECK(vkCreateDevice(physical, &info, NULL, &device));

    VkSampler sampler;
    VkDescriptorSetLayout set;
    CHECK(vkCreateSampler(device, &(VkSamplerCreateInfo){TYPE(SAMPLER_CREATE_INFO), .maxLod = 1.5}, NULL, &sampler));
    VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, DANGLING},
        {1, VK_DESCRIPTOR_TYPE_SAMPLER, 1, VK_SHADER_STAGE_ALL, &sampler},
    };
    CHECK(vkCreateDescriptorSetLayout(device, &(VkDescriptorSetLayoutCreateInfo){
        TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 2, bindings}, NULL, &set));
    CHECK(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){
        TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, &set}, NULL, &layout));
}

static VkShaderModuleCreateInfo *code(const char *path) {
    VkShaderModuleCreateInfo *info = malloc(sizeof *info);
    uint32_t *words = malloc(4096);
    *info = (VkShaderModuleCreateInfo){TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = fread(words, 1, 4096, fopen(path, "rb")), words};
    return info;
}

static VkPipelineShaderStageCreateInfo stage(VkShaderStageFlagBits kind, const char *path) {
    VkPipelineShaderStageCreateInfo info = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = kind, .pName = "main"};
    CHECK(vkCreateShaderModule(device, code(path), NULL, &info.module));
    return info;
}

static VkComputePipelineCreateInfo compute(const char *path) {
    return (VkComputePipelineCreateInfo){TYPE(COMPUTE_PIPELINE_CREATE_INFO),
        .stage = stage(VK_SHADER_STAGE_COMPUTE_BIT, path), layout, .basePipelineHandle = DANGLING};
}

static void *with_constant(void *value) {
    VkPipeline pipeline;
    VkComputePipelineCreateInfo info = compute("plain.spv");
    info.stage.pSpecializationInfo = &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, 4}, 4, value};
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkDestroyShaderModule(device, info.stage.module, NULL);
    return NULL;
}

static void threads(void) {
    pthread_t all[4];
    int values[4] = {1, 2, 3, 4};
    for (int i = 0; i < 4; i++) pthread_create(&all[i], NULL, with_constant, &values[i]);
    for (int i = 0; i < 4; i++) pthread_join(all[i], NULL);
}

static void batch(void) {
    VkPipeline pipelines[2];
    VkComputePipelineCreateInfo infos[] = {compute("plain.spv"), compute("needle.spv")};
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 2, infos, NULL, pipelines));
}

static void needle(void) {
    VkPipeline pipeline;
    VkComputePipelineCreateInfo info = compute("needle.spv");
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
}

static void foreign(void) {
    VkPipeline pipeline;
    VkComputePipelineCreateInfo info = compute("plain.spv");
    info.pNext = &(VkBaseInStructure){1000183000, &(VkBaseInStructure){1999999000}};
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
}

static VkPipeline build(VkGraphicsPipelineCreateInfo info) {
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

/* A render pass, dynamic rendering with an inline module, no rasterising, and four libraries linked. */
static void graphics(void) {
    VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    VkRenderPass pass;
    CHECK(vkCreateRenderPass(device, &(VkRenderPassCreateInfo){TYPE(RENDER_PASS_CREATE_INFO),
        .attachmentCount = 1, &(VkAttachmentDescription){0, format, 1, .initialLayout = 1, 1},
        1, &(VkSubpassDescription){.colorAttachmentCount = 1, &(VkAttachmentReference){0, 1}}}, NULL, &pass));
    VkPipelineShaderStageCreateInfo stages[] = {
        stage(VK_SHADER_STAGE_VERTEX_BIT, "vertex.spv"), stage(VK_SHADER_STAGE_FRAGMENT_BIT, "fragment.spv")};
    VkPipelineRasterizationStateCreateInfo raster = {TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1};
    VkPipelineRenderingCreateInfo rendering = {TYPE(PIPELINE_RENDERING_CREATE_INFO), .colorAttachmentCount = 1, DANGLING};
    VkGraphicsPipelineCreateInfo whole = {TYPE(GRAPHICS_PIPELINE_CREATE_INFO), &rendering, 0, 2, stages,
        &(VkPipelineVertexInputStateCreateInfo){TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)},
        &(VkPipelineInputAssemblyStateCreateInfo){TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO), .topology = 3},
        DANGLING,
        &(VkPipelineViewportStateCreateInfo){TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), .viewportCount = 1, DANGLING, 1, DANGLING},
        &raster,
        &(VkPipelineMultisampleStateCreateInfo){TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), .rasterizationSamples = 1, .pSampleMask = &(uint32_t){1}},
        DANGLING,
        &(VkPipelineColorBlendStateCreateInfo){TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
            .attachmentCount = 1, &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15}},
        &(VkPipelineDynamicStateCreateInfo){TYPE(PIPELINE_DYNAMIC_STATE_CREATE_INFO), .dynamicStateCount = 2, (VkDynamicState[]){0, 1}},
        layout, pass};
    build(whole);

    whole.renderPass = VK_NULL_HANDLE;
    rendering.pColorAttachmentFormats = &format;
    stages[1].module = VK_NULL_HANDLE;
    stages[1].pNext = code("fragment.spv");
    build(whole);

    VkGraphicsPipelineCreateInfo silent = whole;
    silent.stageCount = raster.rasterizerDiscardEnable = 1;
    silent.pViewportState = DANGLING, silent.pMultisampleState = DANGLING, silent.pColorBlendState = DANGLING;
    build(silent);
    raster.rasterizerDiscardEnable = 0;

    VkPipeline libraries[4];
    whole.pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo){TYPE(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO)};
    for (int part = 0; part < 4; part++) {
        VkGraphicsPipelineCreateInfo info = whole;
        info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
        info.pNext = &(VkGraphicsPipelineLibraryCreateInfoEXT){TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT), &rendering, 1 << part};
        info.stageCount = part == 1 || part == 2;
        info.pStages = info.stageCount ? &stages[part - 1] : DANGLING;
        if (part != 0) info.pVertexInputState = DANGLING, info.pInputAssemblyState = DANGLING;
        if (part != 1) info.pViewportState = DANGLING;
        if (part != 3) info.pColorBlendState = DANGLING;
        libraries[part] = build(info);
    }
    build((VkGraphicsPipelineCreateInfo){TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
        &(VkPipelineLibraryCreateInfoKHR){TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR), NULL, 4, libraries}, .layout = layout});
}

int main(int argc, char **argv) {
    VkInstance instance;
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .pApplicationName = "a \"game\"", .apiVersion = VK_API_VERSION_1_3};
    CHECK(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application}, NULL, &instance));
    vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical);
    open_device(VK_FALSE);
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "threads")) threads();
        if (!strcmp(argv[i], "batch")) batch();
        if (!strcmp(argv[i], "needle")) needle();
        if (!strcmp(argv[i], "foreign")) foreign();
        if (!strcmp(argv[i], "graphics")) graphics();
        if (!strcmp(argv[i], "robust")) open_device(VK_TRUE);
        if (!strcmp(argv[i], "die")) raise(SIGKILL);
    }
    puts("done");
    return 0;
}
