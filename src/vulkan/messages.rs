//! What drivers and layers say through `VK_EXT_debug_utils`. A release build of Mesa explains a
//! failure nowhere else.

use std::ffi::{CStr, c_char, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ash::vk::{self, DebugUtilsMessageSeverityFlagsEXT as Severity};

use super::VulkanError;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Driver,
    ValidationLayer,
}

pub struct Message {
    pub source: Source,
    pub is_error: bool,
    /// One line.
    pub text: String,
}

/// Collects messages, which may come from any of the driver's threads.
pub(super) struct Messages {
    listener: fn(&Message),
    from_driver: Mutex<Vec<Message>>,
}

impl Messages {
    pub fn new(listener: fn(&Message)) -> &'static Self {
        Box::leak(Box::new(Messages {
            listener,
            from_driver: Mutex::default(),
        }))
    }

    pub fn messenger(&'static self) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
        use vk::DebugUtilsMessageTypeFlagsEXT as Type;
        vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::GENERAL | Type::VALIDATION)
            .pfn_user_callback(Some(receive))
            .user_data(std::ptr::from_ref(self).cast_mut().cast())
    }

    /// RADV gives its parser's errors only through the older `VK_EXT_debug_report`.
    pub fn reporter(&'static self) -> vk::DebugReportCallbackCreateInfoEXT<'static> {
        vk::DebugReportCallbackCreateInfoEXT::default()
            .flags(vk::DebugReportFlagsEXT::ERROR)
            .pfn_callback(Some(receive_report))
            .user_data(std::ptr::from_ref(self).cast_mut().cast())
    }

    fn hear(&self, message: Message) {
        (self.listener)(&message);
        if message.source == Source::Driver {
            self.collected().push(message);
        }
    }

    /// Makes a Vulkan call. If it fails, the cause is the first error that the driver gave during
    /// it, or else its last warning, or else the bare result.
    pub fn explain<T>(
        &self,
        call: impl FnOnce() -> Result<T, vk::Result>,
    ) -> Result<T, VulkanError> {
        self.collected().clear();
        call().map_err(|result| {
            let messages = self.collected();
            let cause = (messages.iter().find(|message| message.is_error)).or(messages.last());
            VulkanError::Driver(cause.map_or_else(
                || format!("the driver returned VK_{result:?}"),
                |message| message.text.clone(),
            ))
        })
    }

    fn collected(&self) -> MutexGuard<'_, Vec<Message>> {
        (self.from_driver.lock()).unwrap_or_else(PoisonError::into_inner)
    }
}

unsafe extern "system" fn receive(
    severity: Severity,
    types: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes valid data, and the pointer that `messenger` gave it, which is static.
    let (text, messages) = unsafe { ((*data).message_as_c_str(), &*messages.cast::<Messages>()) };
    let message = Message {
        source: match types.contains(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION) {
            true => Source::ValidationLayer,
            false => Source::Driver,
        },
        is_error: severity.contains(Severity::ERROR),
        text: one_line(&text.unwrap_or_default().to_string_lossy()),
    };
    messages.hear(message);
    vk::FALSE
}

unsafe extern "system" fn receive_report(
    _: vk::DebugReportFlagsEXT,
    _: vk::DebugReportObjectTypeEXT,
    _object: u64,
    _location: usize,
    _code: i32,
    sender: *const c_char,
    text: *const c_char,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: Vulkan passes two C strings, and the pointer that `reporter` gave it, which is static.
    let (sender, text, messages) = unsafe {
        (
            CStr::from_ptr(sender),
            CStr::from_ptr(text),
            &*messages.cast::<Messages>(),
        )
    };
    // What others report also comes to `receive`.
    if sender == c"radv" {
        messages.hear(Message {
            source: Source::Driver,
            is_error: true,
            text: one_line(&text.to_string_lossy()),
        });
    }
    vk::FALSE
}

/// Mesa ends a message with the place in the shader's source, if the module has line information.
/// That is left out, or the same failure would read differently once the lines were reduced away.
fn one_line(text: &str) -> String {
    let lines = text.lines().map(str::trim);
    let cause = lines.take_while(|line| !line.starts_with("in SPIR-V source file "));
    (cause.filter(|line| !line.is_empty()).collect::<Vec<_>>()).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_reads_the_same_with_and_without_line_information() {
        let bare = "SPIR-V parsing FAILED:\n    Type mismatch\n";
        let placed = format!("{bare}    in SPIR-V source file a.frag, line 3, col 0");
        assert_eq!(one_line(bare), "SPIR-V parsing FAILED: Type mismatch");
        assert_eq!(one_line(&placed), one_line(bare));
    }
}
