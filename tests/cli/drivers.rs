//! The Vulkan drivers that tests run on: a mock, and Mesa's lavapipe.

use std::io::Write;

use crate::sandbox::{Run, Sandbox};

/// A compute shader that needs nothing of a device.
pub const EMPTY_COMPUTE: &str = r#"
               OpCapability Shader
               OpMemoryModel Logical GLSL450
               OpEntryPoint GLCompute %main "main"
               OpExecutionMode %main LocalSize 1 1 1
       %void = OpTypeVoid
  %signature = OpTypeFunction %void
       %main = OpFunction %void None %signature
      %entry = OpLabel
               OpReturn
               OpFunctionEnd
"#;

impl Sandbox {
    /// Runs with `mock_vulkan.c` as the loader; it lists the behaviours.
    pub fn run_on_mock(&self, behaviour: &str, arguments: &[&str]) -> Run {
        let library = "mock/libvulkan.so.1";
        if !self.path(library).exists() {
            self.write("mock/vulkan.c", include_str!("mock_vulkan.c"));
            self.cc(&["-shared", "-fPIC", "-w", "-o", library, "mock/vulkan.c"]);
        }
        let mut command = self.command(arguments);
        command
            .env("LD_LIBRARY_PATH", self.path("mock"))
            .env("MOCK_DRIVER", behaviour)
            .env_remove("MESA_SHADER_CACHE_DISABLE");
        command.output().unwrap().into()
    }

    /// A sandbox if `--device llvmpipe` finds one. If not, the test is reported as skipped.
    pub fn with_lavapipe() -> Option<Self> {
        let sandbox = Sandbox::new();
        let devices = sandbox.run(&["probe", "--list-devices"]).stdout;
        available(devices.contains("llvmpipe"), "lavapipe").then_some(sandbox)
    }
}

/// Reports the calling test as skipped if it lacks something, or fails it where all must run.
pub fn available(is_there: bool, what: &str) -> bool {
    if !is_there {
        assert!(
            std::env::var_os("SPV_REDUCE_REQUIRE_DRIVER").is_none(),
            "there is no {what}"
        );
        let thread = std::thread::current();
        // Unlike `eprintln!`, this is not captured.
        let line = format!(
            "test {} ... skipped: no {what}\n",
            thread.name().unwrap_or_default()
        );
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    }
    is_there
}
