//! Limits on what this process and its future children may use.

pub(super) enum Resource {
    Memory,
    CoreDump,
}

pub(super) fn cap(resource: Resource, bytes: u64) {
    let resource = match resource {
        Resource::Memory => libc::RLIMIT_AS,
        Resource::CoreDump => libc::RLIMIT_CORE,
    };
    let limit = libc::rlim_t::try_from(bytes).unwrap_or(libc::RLIM_INFINITY);
    let limits = libc::rlimit {
        rlim_cur: limit,
        rlim_max: limit,
    };
    // SAFETY: `limits` outlives the call. A failure means that a lower cap is in force.
    unsafe { libc::setrlimit(resource, &limits) };
}
