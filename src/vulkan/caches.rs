//! A shader that comes from a cache is not compiled, so it hides the bug; and thousands of
//! candidates would flood the user's cache.

/// The variables that turn off the disk caches of Mesa, NVIDIA's driver and AMDVLK.
pub const CACHES_OFF: [(&str, &str); 3] = [
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("__GL_SHADER_DISK_CACHE", "0"),
    ("AMD_VK_USE_PIPELINE_CACHE", "false"),
];
