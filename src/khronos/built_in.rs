//! The SPIRV-Tools that is linked in, and its optimiser.

use std::ffi::{CString, c_char, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use spirv_tools_sys::diagnostics::{MessageLevel, Position};
use spirv_tools_sys::opt;
use spirv_tools_sys::shared::{self, SpirvResult};

use super::library::{Function, Library, Owned, text_at};
use crate::ir::Version;

type Consumer = extern "C" fn(MessageLevel, *const c_char, *const Position, *const c_char);

unsafe extern "C" {
    fn spvOptimizerSetMessageConsumer(optimizer: *mut opt::Optimizer, consumer: Consumer);
    fn spvOptimizerRegisterPassFromFlag(
        optimizer: *mut opt::Optimizer,
        flag: *const c_char,
    ) -> bool;
}

/// Finds linked functions by name, as the loader does for a shared library.
macro_rules! linked {
    ($($symbol:ident)*) => {
        fn linked(name: &str) -> Option<Function> {
            unsafe extern "C" {
                $(fn $symbol();)*
            }
            match name {
                $(stringify!($symbol) => Some($symbol),)*
                _ => None,
            }
        }
    };
}

linked! {
    spvSoftwareVersionDetailsString spvParseTargetEnv spvContextCreate spvContextDestroy
    spvValidatorOptionsCreate spvValidatorOptionsDestroy spvValidateWithOptions
    spvTextToBinaryWithOptions spvBinaryToText spvBinaryDestroy spvTextDestroy spvDiagnosticDestroy
    spvValidatorOptionsSetFriendlyNames spvValidatorOptionsSetUniversalLimit
    spvValidatorOptionsSetBeforeHlslLegalization spvValidatorOptionsSetRelaxBlockLayout
    spvValidatorOptionsSetRelaxLogicalPointer spvValidatorOptionsSetRelaxStoreStruct
    spvValidatorOptionsSetScalarBlockLayout spvValidatorOptionsSetSkipBlockLayout
    spvValidatorOptionsSetUniformBufferStandardLayout
    spvValidatorOptionsSetWorkgroupScalarBlockLayout spvValidatorOptionsSetAllowLocalSizeId
    spvValidatorOptionsSetAllowOffsetTextureOperand spvValidatorOptionsSetAllowVulkan32BitBitwise
}

pub static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: these are the library's functions, and static.
    let mut library = unsafe { Library::new(Box::new(linked)) }.expect("all of them are listed");
    library.checks_layout_everywhere = true;
    library
});

pub fn optimise<'a>(
    words: &[u32],
    flags: impl Iterator<Item = &'a str>,
) -> Result<Vec<u32>, String> {
    extern "C" fn ignore(_: MessageLevel, _: *const c_char, _: *const Position, _: *const c_char) {}
    extern "C" fn keep_first_error(
        level: MessageLevel,
        _source: *const c_char,
        _position: *const Position,
        message: *const c_char,
        error: *mut c_void,
    ) {
        if level as u32 <= MessageLevel::Error as u32 {
            // SAFETY: `error` is the variable of that name below, and `message` a C string.
            unsafe { (*error.cast::<Option<String>>()).get_or_insert_with(|| text_at(message)) };
        }
    }

    let version = Version(words.get(1).copied().unwrap_or_default());
    let env = (format!("spv{version}").parse())
        .map_err(|_| format!("unknown SPIR-V version {version}"))?;
    let mut binary = Owned(null_mut(), shared::binary_destroy);
    let mut error: Option<String> = None;
    // SAFETY: every pointer outlives the optimiser, or the call to which it is given.
    let result = unsafe {
        let optimizer = Owned(opt::optimizer_create(env), opt::optimizer_destroy);
        spvOptimizerSetMessageConsumer(optimizer.0, ignore);
        for flag in flags {
            if !CString::new(flag)
                .is_ok_and(|flag| spvOptimizerRegisterPassFromFlag(optimizer.0, flag.as_ptr()))
            {
                return Err(format!("unknown optimiser flag {flag:?}"));
            }
        }
        let options = Owned(
            opt::optimizer_options_create(),
            opt::optimizer_options_destroy,
        );
        opt::optimizer_options_run_validator(options.0, false);
        opt::optimizer_run(
            optimizer.0,
            words.as_ptr(),
            words.len(),
            &mut binary.0,
            keep_first_error,
            (&raw mut error).cast(),
            options.0,
        )
    };
    match (result, binary.get()) {
        // SAFETY: a binary from the library holds `size` words at `code`.
        (SpirvResult::Success, Some(it)) => {
            Ok(unsafe { std::slice::from_raw_parts(it.code, it.size) }.to_vec())
        }
        _ => Err(error.unwrap_or_else(|| "the optimiser failed".to_owned())),
    }
}
