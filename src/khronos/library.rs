//! Calls into SPIRV-Tools' C interface, linked in or loaded. The `spirv-tools` wrappers lack some
//! validator options, and refuse strings that are not UTF-8.
//!
//! Every call makes its own context, which is one small allocation, so threads share nothing.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::transmute;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::OnceLock;

use super::backend::{Backend, Ids, predecessor};
use super::complaint::Complaint;
use super::error::Refusal;
use super::flags::Effect;
use super::rules::Rules;

/// A function of the library's, of any signature.
pub type Function = unsafe extern "C" fn();

type Handle = *mut c_void;

#[repr(C)]
struct Binary {
    code: *const u32,
    size: usize,
}

#[repr(C)]
struct Text {
    start: *const c_char,
    length: usize,
}

#[repr(C)]
struct Diagnostic {
    line: usize,
    column: usize,
    index: usize,
    message: *const c_char,
    is_of_text: bool,
}

const PRESERVE_NUMERIC_IDS: u32 = 1 << 1;
const INDENT: u32 = 1 << 3;
const FRIENDLY_NAMES: u32 = 1 << 6;

type Lookup = Box<dyn Fn(&str) -> Option<Function> + Send + Sync>;

/// Declares the functions that every release has, with the signatures of `libspirv.h`.
macro_rules! interface {
    ($($field:ident = $symbol:literal: fn($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Library {
            $($field: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            lookup: Lookup,
            generator_names: OnceLock<Vec<String>>,
            /// It holds what a physical pointer points at to Vulkan's layout in every environment.
            pub checks_layout_everywhere: bool,
        }

        impl Library {
            /// # Safety
            /// `lookup` gives SPIRV-Tools' functions by name, and they live as long as it does.
            pub unsafe fn new(lookup: Lookup) -> Option<Self> {
                Some(Self {
                    // SAFETY: the signature is that of the function of this name.
                    $($field: unsafe {
                        transmute::<Function, unsafe extern "C" fn($($parameter),*) $(-> $result)?>(
                            lookup($symbol)?,
                        )
                    },)*
                    lookup,
                    generator_names: OnceLock::new(),
                    checks_layout_everywhere: false,
                })
            }
        }
    };
}

interface! {
    banner = "spvSoftwareVersionDetailsString": fn() -> *const c_char;
    parse_env = "spvParseTargetEnv": fn(*const c_char, *mut c_int) -> bool;
    create_context = "spvContextCreate": fn(c_int) -> Handle;
    destroy_context = "spvContextDestroy": fn(Handle);
    create_options = "spvValidatorOptionsCreate": fn() -> Handle;
    destroy_options = "spvValidatorOptionsDestroy": fn(Handle);
    validate = "spvValidateWithOptions":
        fn(Handle, Handle, *const Binary, *mut *mut Diagnostic) -> c_int;
    assemble = "spvTextToBinaryWithOptions":
        fn(Handle, *const c_char, usize, u32, *mut *mut Binary, *mut *mut Diagnostic) -> c_int;
    disassemble = "spvBinaryToText":
        fn(Handle, *const u32, usize, u32, *mut *mut Text, *mut *mut Diagnostic) -> c_int;
    destroy_binary = "spvBinaryDestroy": fn(*mut Binary);
    destroy_text = "spvTextDestroy": fn(*mut Text);
    destroy_diagnostic = "spvDiagnosticDestroy": fn(*mut Diagnostic);
}

/// An object of the library's, with the function that frees it. Each of those accepts null.
pub struct Owned<T>(pub *mut T, pub unsafe extern "C" fn(*mut T));

impl<T> Owned<T> {
    pub fn get(&self) -> Option<&T> {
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

impl Library {
    /// Loads a shared library, if it is the release whose spirv-val prints `banner`.
    pub fn load(path: &Path, banner: &str) -> Option<Self> {
        // SAFETY: the library belongs to the SPIRV-Tools that the user has installed, and the
        // closure keeps it loaded.
        unsafe {
            let loaded = libloading::Library::new(path).ok()?;
            let lookup = move |name: &str| Some(*loaded.get::<Function>(name.as_bytes()).ok()?);
            Self::new(Box::new(lookup)).filter(|it| it.banner().trim() == banner)
        }
    }

    pub fn banner(&self) -> String {
        // SAFETY: it is a static C string.
        unsafe { text_at((self.banner)()) }
    }

    fn context(&self, name: &str) -> Result<Owned<c_void>, Refusal> {
        let mut env = 0;
        // SAFETY: the name and `env` outlive the calls, and the library knows what it parsed.
        unsafe {
            let parses = |name| {
                CString::new(name).is_ok_and(|name| (self.parse_env)(name.as_ptr(), &mut env))
            };
            if ![name, predecessor(name)].into_iter().any(parses) {
                return Err(Refusal::saying(format!("this SPIRV-Tools lacks {name}")));
            }
            Ok(Owned((self.create_context)(env), self.destroy_context))
        }
    }

    fn setter(&self, option: &str) -> Option<Function> {
        (self.lookup)(&format!("spvValidatorOptionsSet{option}"))
    }

    fn switch(&self, options: &Owned<c_void>, option: &str, on: bool) {
        if let Some(set) = self.setter(option) {
            // SAFETY: every switch has this signature.
            unsafe { transmute::<Function, unsafe extern "C" fn(Handle, bool)>(set)(options.0, on) }
        }
    }

    fn set_pair(&self, options: &Owned<c_void>, option: &str, first: u32, second: u32) {
        type Setter = unsafe extern "C" fn(Handle, u32, u32);
        if let Some(set) = self.setter(option) {
            // SAFETY: limits and descriptor layouts have this signature.
            unsafe { transmute::<Function, Setter>(set)(options.0, first, second) }
        }
    }

    /// Makes a call that reports through a diagnostic. After a success, that is a warning.
    fn checked(&self, call: impl FnOnce(&mut *mut Diagnostic) -> c_int) -> Result<String, Refusal> {
        let mut diagnostic = Owned(null_mut(), self.destroy_diagnostic);
        let code = call(&mut diagnostic.0);
        // SAFETY: a diagnostic's message is a C string.
        let said = (diagnostic.get()).map(|it| (it, unsafe { text_at(it.message) }));
        match (code, said) {
            (0, said) => Ok(said.map(|(_, warning)| warning).unwrap_or_default()),
            (_, None) => Err(Refusal::saying(format!("SPIRV-Tools gives error {code}"))),
            (_, Some((place, message))) => {
                let number = if place.is_of_text {
                    place.line + 1
                } else {
                    place.index
                };
                Err(Refusal::Rejected(Complaint::numbered(number, &message)))
            }
        }
    }
}

impl Backend for Library {
    fn validate(&self, words: &[u32], rules: &Rules, ids: Ids) -> Result<String, Refusal> {
        let context = self.context(rules.env)?;
        // SAFETY: takes no pointers.
        let options = Owned(unsafe { (self.create_options)() }, self.destroy_options);
        self.switch(&options, "FriendlyNames", ids == Ids::Names);
        if self.checks_layout_everywhere && !rules.is_vulkan() {
            self.switch(&options, "SkipBlockLayout", true);
        }
        for setting in &rules.settings {
            match (&setting.flag.effect, &setting.numbers[..]) {
                (Effect::Switch(option, _), _) => self.switch(&options, option, true),
                (&Effect::Limit(limit), &[most]) => {
                    self.set_pair(&options, "UniversalLimit", limit, most);
                }
                (Effect::SizeAndAlignment(option), &[size, alignment]) => {
                    self.set_pair(&options, option, size, alignment);
                }
                _ => {}
            }
        }
        let binary = Binary {
            code: words.as_ptr(),
            size: words.len(),
        };
        // SAFETY: the context, the options and `words` outlive the call.
        self.checked(|fault| unsafe { (self.validate)(context.0, options.0, &binary, fault) })
    }

    fn assemble(&self, text: &str) -> Result<Vec<u32>, Refusal> {
        let context = self.context(Rules::universal().env)?;
        let terminated = CString::new(text)
            .map_err(|_| Refusal::saying("the assembly holds a NUL character"))?;
        let (start, options) = (terminated.as_ptr(), PRESERVE_NUMERIC_IDS);
        let mut binary = Owned(null_mut(), self.destroy_binary);
        // SAFETY: the context and the text outlive the call.
        self.checked(|fault| unsafe {
            (self.assemble)(context.0, start, text.len(), options, &mut binary.0, fault)
        })?;
        // SAFETY: a binary from the library holds `size` words at `code`.
        let words =
            (binary.get()).map(|it| unsafe { std::slice::from_raw_parts(it.code, it.size) });
        Ok(words.unwrap_or_default().to_vec())
    }

    fn disassemble(&self, words: &[u32], ids: Ids) -> Result<String, Refusal> {
        let context = self.context(Rules::universal().env)?;
        let options = INDENT | if ids == Ids::Names { FRIENDLY_NAMES } else { 0 };
        let (start, mut text) = (words.as_ptr(), Owned(null_mut(), self.destroy_text));
        // SAFETY: the context and `words` outlive the call.
        self.checked(|fault| unsafe {
            (self.disassemble)(context.0, start, words.len(), options, &mut text.0, fault)
        })?;
        // SAFETY: the library terminates its text.
        let text = text.get().map(|text| unsafe { text_at(text.start) });
        Ok(text.unwrap_or_default())
    }

    fn generator_names(&self) -> &OnceLock<Vec<String>> {
        &self.generator_names
    }
}

/// # Safety
/// `text` points at a C string.
pub unsafe fn text_at(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }
        .to_string_lossy()
        .into_owned()
}
