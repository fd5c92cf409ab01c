//! Calls into SPIRV-Tools' C interface. The `spirv-tools` wrappers lack the optimiser's flags and
//! some validator options, and refuse strings that are not UTF-8.
//!
//! Every call makes its own context, which is one small allocation, so threads share nothing.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::null_mut;

use spirv_tools::TargetEnv;
use spirv_tools_sys::assembler::{self, BinaryOptions, DisassembleOptions};
use spirv_tools_sys::diagnostics::{self, Diagnostic, MessageLevel, Position};
use spirv_tools_sys::shared::{self, Binary, SpirvResult, ToolContext};
use spirv_tools_sys::{opt, val};

use super::rules::{Relaxation, Rules};

type Consumer = extern "C" fn(MessageLevel, *const c_char, *const Position, *const c_char);

unsafe extern "C" {
    fn spvValidatorOptionsSetFriendlyNames(options: *mut val::ValidatorOptions, on: bool);
    fn spvOptimizerSetMessageConsumer(optimizer: *mut opt::Optimizer, consumer: Consumer);
    fn spvOptimizerRegisterPassFromFlag(
        optimizer: *mut opt::Optimizer,
        flag: *const c_char,
    ) -> bool;
}

/// An object of the library's, with the function that frees it. Each of those accepts null.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

impl<T> Owned<T> {
    fn get(&self) -> Option<&T> {
        // SAFETY: the pointer is null or comes from the library, and lives until `drop`.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is the only owner, and the function is the one that pairs with the object.
        unsafe { (self.1)(self.0) }
    }
}

pub fn validate(words: &[u32], rules: &Rules, friendly_names: bool) -> Result<(), String> {
    let context = context(rules.env);
    let binary = Binary {
        code: words.as_ptr(),
        size: words.len(),
    };
    // SAFETY: the context, the options and `words` outlive the calls.
    unsafe {
        let options = Owned(
            val::validator_options_create(),
            val::validator_options_destroy,
        );
        spvValidatorOptionsSetFriendlyNames(options.0, friendly_names);
        // Only Vulkan says where members may lie. This version holds what a physical pointer
        // points at to those rules everywhere, and newer ones do not.
        val::validator_options_set_skip_block_layout(options.0, !rules.is_vulkan());
        for relaxation in &rules.relaxations {
            let set = match relaxation {
                Relaxation::ScalarBlockLayout => val::validator_options_set_scalar_block_layout,
                Relaxation::RelaxBlockLayout => val::validator_options_set_relax_block_layout,
                Relaxation::SkipBlockLayout => val::validator_options_set_skip_block_layout,
                Relaxation::RelaxLogicalPointer => val::validator_options_set_relax_logical_pointer,
                Relaxation::RelaxStructStore => val::validator_options_set_relax_store_struct,
                Relaxation::BeforeHlslLegalization => {
                    val::validator_options_set_before_legalization
                }
            };
            set(options.0, true);
        }
        checked(|diagnostic| val::validate_with_options(context.0, options.0, &binary, diagnostic))
    }
}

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

    let env = universal(version_of(words))?;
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
    match result {
        SpirvResult::Success => Ok(words_of(&binary)),
        _ => Err(error.unwrap_or_else(|| "the optimiser failed".to_owned())),
    }
}

/// Keeps numeric ids, and writes a header of its own.
pub fn assemble(text: &str) -> Result<Vec<u32>, String> {
    let context = context(TargetEnv::Universal_1_6);
    let options = BinaryOptions::PreserveNumberIds as u32;
    let terminated = CString::new(text).map_err(|_| "the assembly holds a NUL character")?;
    let mut binary = Owned(null_mut(), shared::binary_destroy);
    // SAFETY: the context and the text outlive the call.
    checked(|diagnostic| unsafe {
        let start = terminated.as_ptr();
        assembler::assemble(
            context.0,
            start,
            text.len(),
            options,
            &mut binary.0,
            diagnostic,
        )
    })?;
    Ok(words_of(&binary))
}

/// How assembly spells ids.
pub enum Ids {
    Names,
    Numbers,
}

pub fn disassemble(words: &[u32], ids: Ids) -> Result<String, String> {
    let context = context(TargetEnv::Universal_1_6);
    let options = DisassembleOptions::Indent as u32
        | match ids {
            Ids::Names => DisassembleOptions::FriendlyNames as u32,
            Ids::Numbers => 0,
        };
    let mut text = Owned(null_mut(), assembler::text_destroy);
    // SAFETY: the context and `words` outlive the call.
    checked(|diagnostic| unsafe {
        let start = words.as_ptr();
        assembler::disassemble(
            context.0,
            start,
            words.len(),
            options,
            &mut text.0,
            diagnostic,
        )
    })?;
    // SAFETY: the library terminates its text.
    Ok(text
        .get()
        .map(|text| unsafe { text_at(text.data) })
        .unwrap_or_default())
}

/// The major and minor version in a module's header.
pub fn version_of(words: &[u32]) -> (u8, u8) {
    let [_, major, minor, _] = words.get(1).copied().unwrap_or_default().to_be_bytes();
    (major, minor)
}

fn universal((major, minor): (u8, u8)) -> Result<TargetEnv, String> {
    format!("spv{major}.{minor}")
        .parse()
        .map_err(|_| format!("unknown SPIR-V version {major}.{minor}"))
}

fn context(env: TargetEnv) -> Owned<ToolContext> {
    // SAFETY: takes no pointers. Only WebGPU has no context, and `Rules` never names it.
    Owned(
        unsafe { shared::context_create(env) },
        shared::context_destroy,
    )
}

/// Makes a call that reports through a diagnostic.
fn checked(call: impl FnOnce(&mut *mut Diagnostic) -> SpirvResult) -> Result<(), String> {
    let mut diagnostic = Owned(null_mut(), diagnostics::diagnostic_destroy);
    let result = call(&mut diagnostic.0);
    if result == SpirvResult::Success {
        return Ok(());
    }
    let diagnostic = diagnostic.get().ok_or_else(|| result.to_string())?;
    // SAFETY: a diagnostic's message is a C string.
    let message = unsafe { text_at(diagnostic.error) };
    Err(match diagnostic.is_text_source {
        true => format!(
            "line {}: {}",
            diagnostic.position.line + 1,
            message.trim_end()
        ),
        false => message.trim_end().to_owned(),
    })
}

fn words_of(binary: &Owned<Binary>) -> Vec<u32> {
    // SAFETY: a binary from the library holds `size` words at `code`.
    let words = binary
        .get()
        .map(|it| unsafe { std::slice::from_raw_parts(it.code, it.size) });
    words.unwrap_or_default().to_vec()
}

/// # Safety
/// `text` points at a C string.
unsafe fn text_at(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }
        .to_string_lossy()
        .into_owned()
}
